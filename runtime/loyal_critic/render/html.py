"""The report: one page that loads nothing and runs nothing, made from the log by a template."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from loyal_critic import formats
from loyal_critic.core.entries import Appeal, Claim, Reading, Surveyed
from loyal_critic.core.findings import Finding, findings
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import clip, count, harmless, squash
from loyal_critic.core.verdict import Decided, Issue, Verdict
from loyal_critic.formats.grill import record
from loyal_critic.formats.grill.interview import Interview
from loyal_critic.render import (
    fates,
    highlights,
    key_issues,
    markup,
    origins,
    outline,
    prose,
    transcript,
)

TEMPLATES = Path(__file__).parent / "templates"
BACKGROUND_WORDS = 200
LONGEST_HEADING = 500  # characters; a longer question would push the verdict off the screen

_TONES = {"ship": "good", "revise": "warn", "block": "bad", "undecided": "plain", None: "gone"}
_DECISIONS = {
    "risk": ("open risk", "bad"),
    "decided": ("decided", "good"),
    "accepted": ("as recommended", "warn"),
    "looked up": ("looked up", "known"),
    "moot": ("no longer applies", "gone"),
    "open": ("not asked", "gone"),
}


class DecisionRow(NamedTuple):
    line: Decided
    question: str
    status: str
    tone: str


def render(ledger: Ledger, verdict: Verdict) -> str:
    style = (TEMPLATES / "report.css").read_text("utf-8")
    format, done = formats.of(ledger), verdict.complete
    # While an appeal is unfinished, all below the verdict's box is as it was ruled before.
    ruled = verdict if done or not ledger.verdicts else ledger.verdicts[-1]
    paths = fates.fates(ledger, ruled)
    unruled = set() if done else {f.id for f in paths} - {issue.id for issue in ruled.issues}
    page = _templates().get_template("report.html")
    return harmless(
        page.render(
            style=Markup(style),
            style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
            format=format,
            matter=ledger.matter,
            verdict=verdict,
            ruled=ruled,
            done=done,
            heading=_heading(ledger.matter.question),
            date=datetime.fromtimestamp(ledger.events[0].at, UTC),
            tone="plain" if verdict.outcome == "undecided" else _TONES[verdict.gate],
            reason=outline.reason(verdict),
            step=outline.next_step(verdict),
            held_title=key_issues.held_title(verdict),
            winning_models=outline.winning_models(verdict),
            replayed=[transcript.title_of(ledger, s) for s in origins.partly_replayed(ledger)],
            cost=outline.cost(verdict),
            paid_by=outline.paid_by(verdict.payers),
            length=outline.length(verdict),
            history=outline.history(verdict),
            first_reading=outline.first_reading(verdict),
            background=highlights.first_words(_background(ledger), BACKGROUND_WORDS),
            anchors=_anchors(ledger, ruled),
            stages=fates.stages(ledger, ruled),
            fates=paths,
            ends={fate.id: fate.end for fate in paths},
            tally=fates.tally(paths),
            groups=_groups(ruled.issues),
            tests={id: _tests(finding) for id, finding in findings(ledger).items()},
            unruled=_by_place(claim for claim in ledger.objections if claim.id in unruled),
            proofs=ledger.proofs,
            unentered=transcript.unentered(ledger),
            unheard=ledger.all(Appeal)[-1] if ruled is not verdict and ledger.all(Appeal) else None,
            decisions=list(_decisions(ledger)),
            highlights=list(highlights.rounds(ledger)),
            transcript=transcript.parts(ledger, verdict),
        )
    )


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        line=markup.line,
        prose=markup.prose,
        points=markup.points,
        quotation=markup.quotation,
        link=markup.link,
        excerpt=markup.excerpt,
        short=lambda text, limit: clip(squash(text), limit),
        counted=count,
        tone=fates.tone,
        proof_label=key_issues.proof_label,
    )
    return templates


def _heading(question: str) -> tuple[str, bool]:
    """The page's heading, and whether it is the whole question."""
    blocks = list(prose.blocks(question))
    if len(question) <= LONGEST_HEADING and len(blocks) < 2 and not any(b.code for b in blocks):
        return question.strip(), True
    return clip(highlights.gist(question, 24), 220), False


def _background(ledger: Ledger) -> str:
    told = (e.background for e in ledger.entries if isinstance(e, Reading | Surveyed))
    return next(told, "")


def _anchors(ledger: Ledger, verdict: Verdict) -> dict[str, markup.Anchor]:
    """An id leads to its issue, or else to where the transcript has it."""
    claims = (claim for claim in ledger.all(Claim) if claim.text.strip())
    said = {c.id: markup.Anchor(f"said-{c.id}", highlights.gist(c.text)) for c in claims}
    return said | {
        id: markup.Anchor(issue.id, highlights.gist(issue.title))
        for issue in verdict.issues
        for id in (issue.id, *issue.duplicates)
    }


def _by_place(claims: Iterable[Claim]) -> list[list[Claim]]:
    """Before a ruling nobody has found the duplicates, but lines need showing only once."""
    places: list[list[Claim]] = []
    for claim in claims:
        cited = claim.evidence
        if same := next((p for p in places if cited.quoted and cited.meets(p[0].evidence)), None):
            same.append(claim)
        else:
            places.append([claim])
    return places


def _groups(issues: tuple[Issue, ...]) -> dict[str, list[Issue]]:
    groups: dict[str, list[Issue]] = {"key": [], "minor": [], "dismissed": []}
    for issue in issues:
        if issue.disposition == "dismissed":
            groups["key" if issue.history == "fixed" else "dismissed"].append(issue)
        else:
            minor = issue.disposition == "noted" or (issue.open and issue.severity == "minor")
            groups["minor" if minor else "key"].append(issue)
    return groups


def _tests(finding: Finding) -> list[tuple[str, int, int]]:
    """Each of the rubric's criteria, and in how many of how many rulings it was met."""
    met: dict[str, int] = {}
    for test in (test for ruling in finding.rulings for test in ruling.criteria):
        met[test.id] = met.get(test.id, 0) + test.met
    return [(id, times, len(finding.rulings)) for id, times in met.items()]


def _decisions(ledger: Ledger) -> Iterator[DecisionRow]:
    """From the interview itself, so that an unfinished grill shows how far it has come."""
    interview = Interview(ledger)
    lines = [(record.line(interview, d), d.question) for d in interview.decisions.values()]
    for status, told in _DECISIONS.items():
        yield from (
            DecisionRow(line, asked, *told) for line, asked in lines if line.status == status
        )
