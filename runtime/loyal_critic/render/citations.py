"""How each kind of evidence is put to the user."""

from typing import NamedTuple

from loyal_critic.core.evidence import Evidence
from loyal_critic.render.markdown import block, code, inline
from loyal_critic.render.prose import WHOLE


class Wording(NamedTuple):
    check: str  # what came of it, in the report's picture
    alone: str  # in `explain`, where it is the subject
    shown: str = ""  # the lines below that
    beside: str = ""  # in `explain`, after the words that it backs
    caption: str = ""  # in the report, below the quote
    markdown: str = ""  # in the transcript


def of(evidence: Evidence) -> Wording:
    place, path, quote = evidence.place, evidence.path, evidence.quote
    if evidence.quoted:
        said = f"\n{block(WHOLE.quote(evidence), '> ')}" if "\n" in quote else f" {inline(quote)}"
        return Wording(
            check="quote found",
            alone=f"Code found the quote at {place}:",
            shown=_numbered(evidence),
            beside=f"From {place}:",
            caption=place,
            markdown=f"> {code(place)}:{said}",
        )
    if evidence.missed:
        return Wording(
            check="quote missed",
            alone=f"This quote was offered, and is not in {path}:",
            shown=quote,
            beside="Its quote is not in the source, so it was struck.",
            caption=f"Struck: not in {path or 'it'}",
            markdown=f"> Struck. Not found in {code(path or '?')}: {inline(quote)}",
        )
    if evidence.has_source:
        return Wording(
            check="source found",
            alone="It rests on a search result, which code did not read:",
            shown=place,
            beside=f"From {place}",
            caption=place,
            markdown=f"> Source: {code(place)}",
        )
    return Wording("no quote", "There is no quote. It rests on reasoning alone.")


def _numbered(evidence: Evidence) -> str:
    if not (evidence.excerpt and evidence.line):
        return evidence.quote
    return "\n".join(
        f"{'>' if evidence.line <= n <= evidence.end_line else ' '}{n:>4} | {line}".rstrip()
        for n, line in enumerate(evidence.excerpt.split("\n"), evidence.excerpt_line)
    )
