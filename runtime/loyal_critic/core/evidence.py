"""The quote check. A quote stands in the source that it names, or it has missed."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Literal

from loyal_critic.core import documents, hunks, quotes, sources
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.replies import Citation
from loyal_critic.core.sources import CitableText, Files
from loyal_critic.core.text import clip, some, squash
from loyal_critic.core.value import Frozen

CONTEXT_LINES = 3
CONTEXT_CHARS = 300  # on each side, since a line of prose can be a whole paragraph
LONGEST_EXCERPT = 2400


class Evidence(Frozen):
    """A citation after the check."""

    status: Literal[
        "verified",  # the quote stands at this place
        "sourced",  # the URL is among the seat's own search results
        "unverified",  # reasoning alone
        "false",  # the quote is not there
    ]
    path: str = ""
    line: int = 0  # 0: about the file as a whole, such as its mode
    end_line: int = 0
    quote: str = ""  # in the source's own words, if it was found
    url: str = ""
    removed: bool = False  # the lines are those of the file before the change
    excerpt: str = ""  # the quote and what surrounds it, cut from the source by code
    excerpt_line: int = 0
    why: str = ""  # of a quote that missed: what its seat is told
    within: str = ""  # in a document, whose lines are those of its extracted text: "page 3"
    rule: bool = False  # it is from the house rules, as the base revision has them

    @property
    def checked(self) -> bool:
        """Whether code has seen the thing itself, as it has not a web page."""
        return self.quoted

    @property
    def has_source(self) -> bool:
        return self.checked or self.status == "sourced"

    @property
    def missed(self) -> bool:
        return self.status == "false"

    @property
    def can_block(self) -> bool:
        """A house rule shows no flaw by itself."""
        return self.checked and not self.rule

    @property
    def quoted(self) -> bool:
        """Whether its path and lines are those of words that code found there."""
        return self.status == "verified"

    @property
    def in_work(self) -> bool:
        """Whether it quotes the work or its project, and so has a place that an edit can move."""
        return self.quoted and not self.rule

    def meets(self, other: "Evidence") -> bool:
        """Whether two quotes share a line."""
        alike = (self.path, self.removed, self.quoted) == (other.path, other.removed, other.quoted)
        return alike and self.line <= other.end_line and other.line <= self.end_line

    @property
    def place(self) -> str:
        if not self.quoted:
            return self.url
        place = self.path
        if self.within:
            place += f", {self.within}"
        elif self.line:
            place += f":{self.line}"
        if self.removed:
            place += " (removed)"
        return f"{place} (house rule)" if self.rule else place


UNVERIFIED = Evidence("unverified")


def best(offered: Iterable[Evidence]) -> Evidence:
    """The first of the strongest."""
    return max(offered, key=lambda e: (e.can_block, e.has_source, e.missed), default=UNVERIFIED)


def check(
    citation: Citation, matter: Matter, files: Files | None = None, urls: Collection[str] = ()
) -> Evidence:
    """Check a quote against its source, or a URL against the seat's own search results."""
    url = next(filter(_is_url, (citation.url.strip(), citation.path)), "")
    if url and (citation.path in ("", url) or not citation.quote.strip()):
        found = _page(url) in map(_page, urls)
        return Evidence("sourced", url=url) if found else UNVERIFIED
    if not citation.quote.strip():
        return UNVERIFIED
    if not quotes.says_something(citation.quote):
        return _miss(citation, "It is too short to show anything. Quote the whole clause or line.")
    tried: list[CitableText] = []
    for meant in sources.named(citation.path, matter, files):
        places = _places(citation, meant)
        if len(places) == 1:
            return places[0]
        if places:
            return _miss(citation, f"It stands in {some(e.path for e in places)}. Name one.")
        tried += meant
    return _miss(citation, _why(citation, tried, matter))


def of_lines(path: str, text: str, first: int, last: int, *, removed: bool = False) -> Evidence:
    """These whole lines, as a quote."""
    lines = text.split("\n")
    start = sum(len(line) + 1 for line in lines[: first - 1])
    quote = "\n".join(lines[first - 1 : last]).rstrip()
    indent = len(quote) - len(quote.lstrip(" \t"))
    return _cut(path, text, quotes.Span(first, start + indent, start + len(quote)), removed)


def placed(found: Evidence, exhibit: Exhibit | None) -> Evidence:
    """With its page, heading or cell, if it is from a document."""
    if not (exhibit and exhibit.origin and found.line):
        return found
    text = exhibit.old_text if found.removed else exhibit.text
    return replace(found, within=documents.place(exhibit.origin, text, found.line))


def _miss(citation: Citation, why: str) -> Evidence:
    return Evidence("false", citation.path, citation.line, quote=citation.quote, why=why)


def _places(citation: Citation, among: Iterable[CitableText]) -> list[Evidence]:
    """Where the quote stands, once for each file."""
    found: dict[str, Evidence] = {}
    for source in among:
        file = source.exhibit.name if source.exhibit else source.path
        if file not in found and (evidence := _look_up(citation, source)):
            found[file] = placed(replace(evidence, rule=source.side == "rule"), source.exhibit)
    return list(found.values())


def _look_up(citation: Citation, source: CitableText) -> Evidence | None:
    quote, text = citation.quote, unicodedata.normalize("NFC", source.text)
    if source.side == "diff":
        return _in_diff(quote, text, source)
    span = quotes.find(quote, text, citation.line, prose=source.prose)
    if not span and source.exhibit and source.exhibit.origin == "pdf":
        span = documents.find_in_pdf(quote, text, citation.line)
    changed = source.exhibit is not None and source.exhibit.kind == "change"
    if not span and changed and source.side == "now" and re.search(r"^\+", quote, re.M):
        added = re.sub(r"^\+", "", quote, flags=re.M)
        span = quotes.find(added, text, citation.line, prose=source.prose)
    if not span or not quotes.says_something(text[span.start : span.end]):
        return None
    if source.side == "listing":
        return Evidence("verified", source.path, quote=text[span.start : span.end])
    return _cut(source.path, text, span, source.side == "removed")


def _in_diff(quote: str, patch: str, source: CitableText) -> Evidence | None:
    """A quote with a diff's signs, with lines of both sides, or from its header."""
    assert source.exhibit
    unsigned = re.sub(r"^[-+](?![-+]{2} )", " ", patch, flags=re.M)
    views = (quotes.find(quote, view, prose=source.prose) for view in (patch, unsigned))
    if not (span := next(filter(None, views), None)):
        return None
    exhibit, words = source.exhibit, patch[span.start : span.end]
    rows = hunks.rows(patch)[span.line - 1 : span.line + words.count("\n")]
    new, old = [row.new for row in rows if row.new], [row.old for row in rows if row.old]
    if not (new or old):
        return Evidence("verified", exhibit.name, quote=words)
    if all(row.old for row in rows) and not all(row.new for row in rows):
        path = exhibit.old_name or exhibit.name
        return of_lines(path, exhibit.old_text, old[0], old[-1], removed=True)
    at = of_lines(exhibit.name, exhibit.text, new[0], new[-1]) if new else UNVERIFIED
    if all(row.new for row in rows):
        return at
    return replace(at, status="verified", path=exhibit.name, quote=words)


def _why(citation: Citation, tried: list[CitableText], matter: Matter) -> str:
    if elsewhere := _places(citation, (s for s in sources.shown(matter) if s not in tried)):
        return f"It is not there, but it stands in {some(e.path for e in elsewhere)}."
    if not tried:
        names = dict.fromkeys(source.path for source in sources.shown(matter))
        return f"There is no such source that you may read. The matter has: {some(names, 12)}."
    starts = (quotes.departure(citation.quote, s.text, prose=s.prose) for s in tried[:3])
    same, then = max(starts, key=lambda start: len(start[0]))
    if not same:
        return "Not even its first words stand in that source."
    return f"The source has “{squash(same)[-80:]}”, and then goes on “{squash(then)}”."


def _cut(path: str, text: str, span: quotes.Span, removed: bool) -> Evidence:
    line, start, end = span
    quote = text[start:end]
    above = text[max(0, start - CONTEXT_CHARS) : start].split("\n")[-CONTEXT_LINES - 1 :]
    below = text[end : end + CONTEXT_CHARS].split("\n")[: CONTEXT_LINES + 1]
    excerpt = "\n".join(above) + quote + "\n".join(below)
    half = LONGEST_EXCERPT // 2
    return Evidence(
        "verified",
        path=path,
        line=line,
        end_line=line + quote.count("\n"),
        quote=quote if len(quote) <= LONGEST_EXCERPT else f"{quote[:half]} … {quote[-half:]}",
        removed=removed,
        excerpt=clip(excerpt.rstrip(), LONGEST_EXCERPT),
        excerpt_line=line - len(above) + 1,
    )


def _is_url(text: str) -> bool:
    return re.fullmatch(r"https?://\S+", text) is not None


def _page(url: str) -> str:
    return url.partition("#")[0].rstrip("/")
