"""The report: one page that loads nothing and runs nothing, made from the log by a template."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from loyal_critic import formats
from loyal_critic.core.entries import Claim, Reading, Response, Statement
from loyal_critic.core.evidence import CONTEXT_CHARS, Evidence
from loyal_critic.core.findings import Finding, findings
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import WORD, clip, count, squash
from loyal_critic.core.verdict import Verdict
from loyal_critic.render import fates, outline, transcript
from loyal_critic.render.text import harmless

TEMPLATES = Path(__file__).parent / "templates"
BACKGROUNDWORDS = 200
HIGHLIGHTWORDS = 45
CONTEXT_LINES = 2

_TONES = {"ship": "good", "revise": "warn", "block": "bad", "undecided": "plain", None: "gone"}
_DECISIONS = {
    "risk": ("open risk", "bad"),
    "decided": ("decided", "good"),
    "accepted": ("only accepted", "warn"),
    "looked up": ("looked up", "known"),
    "moot": ("no longer applies", "gone"),
    "open": ("not asked", "gone"),
}


class Cited(NamedTuple):
    """One line of an excerpt, split around the part that was quoted."""

    number: int
    before: str
    quoted: str = ""
    after: str = ""


class Highlight(NamedTuple):
    who: str
    gist: str
    moves: str


def render(ledger: Ledger, verdict: Verdict) -> str:
    style = (TEMPLATES / "report.css").read_text("utf-8")
    readings, paths = ledger.all(Reading), fates.fates(ledger, verdict)
    page = _templates().get_template("report.html")
    return harmless(
        page.render(
            style=Markup(style),
            style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
            grill=formats.of(ledger).interviews,
            matter=ledger.matter,
            verdict=verdict,
            date=datetime.fromtimestamp(ledger.events[0].at, UTC),
            tone="plain" if verdict.outcome == "undecided" else _TONES[verdict.gate],
            cost=outline.cost(verdict),
            paid_by=outline.paid_by(verdict.payers),
            length=outline.length(verdict),
            history=outline.history(verdict),
            first_reading=outline.first_reading(verdict),
            background=_first_words(readings[0].background, BACKGROUNDWORDS) if readings else "",
            stages=fates.stages(ledger, verdict),
            fates=paths,
            ends={fate.id: fate.end for fate in paths},
            tests={issue.id: [] for issue in verdict.issues}
            | {id: _tests(finding) for id, finding in findings(ledger).items()},
            tally=fates.tally(paths),
            decisions=[
                (decision, *told)
                for status, told in _DECISIONS.items()
                for decision in verdict.decisions
                if decision.status == status
            ],
            highlights=list(_highlights(ledger)),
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
        line=_line,
        prose=_prose,
        points=_points,
        reason=_reason,
        evidence=_evidence,
        link=_link,
        excerpt=lambda evidence: list(_excerpt(evidence)),
        short=lambda text, limit: clip(squash(text), limit),
        counted=count,
        tone=fates.tone,
    )
    return templates


def _line(text: str) -> Markup:
    """Anyone's text. Its `code spans` are set as code, and nothing else in it is markup."""
    return Markup(re.sub(r"(?<!`)`([^`\n]+)`(?!`)", r"<code>\1</code>", str(escape(text))))


def _prose(text: str) -> Markup:
    paragraph = Markup('<p dir="auto">{}</p>')
    return Markup().join(paragraph.format(_line(p)) for p in transcript.paragraphs(text))


def _reason(text: str) -> Markup:
    """What code adds to a model's words keeps its own direction."""
    if more := re.search(r"\(\d+ more below\.\)$", text):
        return _line(text[: more.start()]) + Markup('<small dir="ltr">{}</small>').format(more[0])
    return _line(text)


def _points(points: Sequence[str], label: str = "") -> Markup:
    item = Markup('<li dir="auto">{}</li>')
    items = Markup().join(item.format(_point(label + point)) for point in points)
    return Markup('<ul class="points">{}</ul>').format(items) if points else Markup()


def _point(point: str) -> Markup:
    """Code writes what comes before a colon, and what follows it may run the other way."""
    lead, colon, rest = point.partition(": ")
    if colon and lead.isascii() and "`" not in lead:
        return Markup("{}: <bdi>{}</bdi>").format(lead, _line(rest))
    return _line(point)


def _link(evidence: Evidence) -> Markup:
    """Only a page that code found among the seat's own search results becomes a link."""
    if evidence.status == "sourced" and (page := re.fullmatch(r"https?://(\S+)", evidence.url)):
        anchor = Markup('<a class="place" href="{}" rel="noopener noreferrer nofollow">{}</a>')
        return anchor.format(evidence.url, page[1])
    return Markup('<span class="place">{}</span>').format(evidence.place)


def _evidence(evidence: Evidence) -> Markup:
    if evidence.status == "unverified":
        return Markup()
    place = _link(evidence)
    if evidence.status == "false":
        place = Markup('<span class="place">Struck: not in {}</span>').format(evidence.path or "it")
    quote = Markup('<p dir="auto">{}</p>').format(evidence.quote) if evidence.quote else ""
    return Markup("<blockquote>{}{}</blockquote>").format(quote, place)


def _excerpt(evidence: Evidence) -> Iterator[Cited]:
    """The cited lines and their neighbours. A line that the excerpt cuts short says so."""
    text, at = evidence.excerpt, evidence.excerpt.find(evidence.quote)
    text = "…" * (at >= CONTEXT_CHARS) + text
    text += "…" * (at >= 0 and len(evidence.excerpt) - at - len(evidence.quote) >= CONTEXT_CHARS)
    quoted = dict(enumerate(evidence.quote.split("\n"), evidence.line))
    near = range(evidence.line - CONTEXT_LINES, evidence.end_line + CONTEXT_LINES + 1)
    lines = {n: line for n, line in enumerate(text.split("\n"), evidence.excerpt_line) if n in near}
    written = [n for n, line in lines.items() if line.strip()]
    for number in range(written[0], written[-1] + 1) if written else ():
        line, quote = lines[number], quoted.get(number)
        if not quote:
            yield Cited(number, line)
        else:  # a very long quote is clipped, and then so is its last line
            yield Cited(number, *(line.partition(quote) if quote in line else ("", line, "")))


def _tests(finding: Finding) -> list[tuple[str, int, int]]:
    """Each of the rubric's criteria, and in how many of how many orders it was met."""
    met: dict[str, int] = {}
    for test in (test for ruling in finding.rulings for test in ruling.criteria):
        met[test.id] = met.get(test.id, 0) + test.met
    return [(id, times, len(finding.rulings)) for id, times in met.items()]


def _first_words(text: str, most: int) -> str:
    """The whole sentences that fit in so many words, or else the words."""
    words = list(WORD.finditer(text))
    if len(words) <= most:
        return text.strip()
    start = text[: words[most - 1].end()]
    whole = re.match(r"(?s).*(?:[.!?؟](?=\s)|[。！？])", start)
    return whole[0] if whole and whole.end() > len(start) / 2 else start + "…"


def _highlights(ledger: Ledger) -> Iterator[tuple[str, list[Highlight]]]:
    """For each round, how each seat began and what it did. Code picks these, not a model."""
    for heading, entries in transcript.rounds(ledger):
        gists: dict[str, str] = {}
        moves: dict[str, dict[str, list[str]]] = {}
        for entry in entries:
            if isinstance(entry, Statement):
                gists.setdefault(entry.seat, _first_words(squash(entry.text), HIGHLIGHTWORDS))
            elif isinstance(entry, Claim) and entry.seat and entry.side == "against":
                moves.setdefault(entry.seat, {}).setdefault("Raises", []).append(entry.id)
            elif isinstance(entry, Response) and not entry.struck:
                move = transcript.MOVES[entry.move]
                moves.setdefault(entry.seat, {}).setdefault(move, []).append(entry.claim)
        did = {
            seat: " ".join(f"{move} {', '.join(dict.fromkeys(ids))}." for move, ids in made.items())
            for seat, made in moves.items()
        }
        if seats := gists | did:
            yield (
                heading,
                [Highlight(ledger.seat(s).title, gists.get(s, ""), did.get(s, "")) for s in seats],
            )
