"""A verdict as comments on a pull request: one summary, and one for each issue that stands."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from loyal_critic.core import hunks
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.matter import Matter
from loyal_critic.core.text import clip, sentence
from loyal_critic.core.verdict import Issue, Verdict
from loyal_critic.github.comments import LONGEST, MARK, Inline
from loyal_critic.render import lines, markdown

_MARKED = re.compile(rf"{MARK}issue (\w+) (\S+) -->\n\n.*")
_SETTLED = f"{MARK}settled -->"


def for_others(verdict: Verdict) -> Verdict:
    """For readers whose computer has neither the report, nor the run that a command would name."""
    verdict = replace(verdict, report=None)
    return verdict.then(verdict.next.advice) if verdict.next else verdict


def summary(verdict: Verdict, head: str, carried: str = "") -> str:
    """`carried` is for the next push. It is left out before any of the verdict is."""
    text = f"{markdown.render(for_others(verdict))}\nReviewed at {head}.\n"
    if len(text) > LONGEST - 200:
        kept = text[: LONGEST - 400].rpartition("\n")[0]
        text = f"{kept}\n\nThe rest does not fit in a comment. Reviewed at {head}.\n"
    whole = f"{MARK}summary {carried} -->\n\n{text}"
    return whole if carried and len(whole) <= LONGEST else f"{MARK}summary -->\n\n{text}"


def carried_by(summary: str) -> str:
    found = re.match(rf"{MARK}summary (\S+) -->", summary)
    return found[1] if found else ""


def key(claim: str) -> str:
    """A recheck carries a claim word for word, so this tells its thread from any other."""
    return hashlib.sha256(claim.encode(errors="replace")).hexdigest()[:16]


def marks(body: str) -> tuple[str, str]:
    """The key and the fingerprint of the issue that a comment is on. Empty once it is settled."""
    found = _MARKED.match(body)
    return (found[1], found[2]) if found else ("", "")


def renamed(body: str, issue: Issue) -> str:
    """The same comment, under the id and the state that its issue now has."""
    return _MARKED.sub(lambda _: _heading(issue), body, count=1)


def settled(body: str, issue: Issue, head: str) -> str:
    how = "Fixed" if issue.history == "fixed" else "Dismissed"
    how = "Accepted as a trade-off" if issue.disposition == "trade-off" else how
    was = re.sub(r"(?m)^(`{3,})suggestion$", r"\1", body.partition("\n\n")[2])
    return f"{_SETTLED}\n\n**{how}** at {head}.\n\n{was}"


def inline(issue: Issue, matter: Matter, patches: Mapping[str, str]) -> Inline | None:
    """On its lines if GitHub's diff shows them, else on its file, and else nowhere."""
    cited = issue.evidence
    files = (e for e in matter.exhibits if cited.path and cited.path in (e.name, e.old_name))
    exhibit = next((e for e in files if e.name in patches), None)
    if not exhibit:
        return None
    path, patch, fix = exhibit.name, patches[exhibit.name], issue.suggestion
    body = "\n\n".join(_paragraphs(issue, matter))
    if fix and _shown(patch, fix.line, fix.end_line) == _of(exhibit.text, fix.line, fix.end_line):
        text = "".join(f"{line}\n" for line in fix.lines)
        fence = markdown.fence(text)
        if len(offered := f"{body}\n\n{fence}suggestion\n{text}{fence}") < LONGEST // 2:
            return Inline(path, offered, fix.line, fix.end_line)
    if not cited.quoted:
        return Inline(path, body)
    text, patch = exhibit.old_text if cited.removed else exhibit.text, patch.replace("\r", "")
    for last in (cited.end_line, cited.line) if cited.line else ():
        if _shown(patch, cited.line, last, removed=cited.removed) == _of(text, cited.line, last):
            return Inline(path, body, cited.line, last, cited.removed)
    return Inline(path, f"{body}\n\n{_quoted(cited)}")


def _shown(patch: str, first: int, last: int, *, removed: bool = False) -> list[str]:
    """Those of the lines that the patch has. Two hunks never touch, so all of them means one."""
    rows = zip(hunks.rows(patch), patch.split("\n"), strict=True)
    return [text[1:] for row, text in rows if first <= (row.old if removed else row.new) <= last]


def _of(text: str, first: int, last: int) -> list[str] | None:
    return text.split("\n")[first - 1 : last] or None


def _heading(issue: Issue) -> str:
    title = markdown.inline(clip(issue.title or issue.claim, lines.LONGEST))
    mark = f"{MARK}issue {key(issue.claim)} {issue.fingerprint} -->"
    return f"{mark}\n\n**{issue.id}, {issue.state}:** {title}"


def _paragraphs(issue: Issue, matter: Matter) -> Iterator[str]:
    yield _heading(issue)
    yield from _said("", issue.failure or issue.claim)
    if (proof := issue.proof) and proof.stands:
        yield from _said("**Ran:** ", proof.input)
        yield from _said("**Expected:** ", proof.expected)
        yield from _said("**Happened:** ", proof.happened)
    names = {rules.name for rules in matter.rules}  # a rule that the change removes is cited so
    yield from (_quoted(more) for more in issue.more_evidence if more.quoted and more.path in names)
    yield from _said("**Fix:** ", issue.fix)


def _quoted(cited: Evidence) -> str:
    quote = clip(cited.quote, lines.LONGEST_QUOTE)
    return f"At {markdown.code(cited.place)}: {markdown.code(quote)}"


def _said(label: str, text: str) -> Iterator[str]:
    if text.strip():
        yield label + markdown.inline(sentence(clip(text, lines.LONGEST)))
