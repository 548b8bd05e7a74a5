"""The quote check. A quote stands in the source it names, or it is false."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from typing import Literal

from loyal_critic.core import Frozen
from loyal_critic.core.matter import Matter
from loyal_critic.core.replies import Citation
from loyal_critic.core.text import clip, squash

Reader = Callable[[str], str | None]  # a project file's text, if a seat may read it

CONTEXT_LINES = 3
CONTEXT_CHARS = 300  # on each side, since a line of prose can be a whole paragraph
LONGEST_EXCERPT = 2400

# Letters and digits of the scripts that put spaces between words.
_WORD = r"[0-9A-Za-z_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f]"


class Evidence(Frozen, omit_defaults=True):
    """A citation after the check."""

    status: Literal[
        "verified",  # the quote stands at this place
        "sourced",  # the URL is among the seat's own search results
        "unverified",  # reasoning alone
        "false",  # the quote is not there
    ]
    path: str = ""
    line: int = 0
    end_line: int = 0
    quote: str = ""
    url: str = ""
    removed: bool = False  # the lines are those of the file before the change
    excerpt: str = ""  # the quote and what surrounds it, cut from the source by code
    excerpt_line: int = 0

    @property
    def place(self) -> str:
        if self.status != "verified":
            return self.url
        return f"{self.path}:{self.line}" + (" (removed)" if self.removed else "")


UNVERIFIED = Evidence("unverified")


def check(citation: Citation, matter: Matter, read: Reader, urls: Collection[str] = ()) -> Evidence:
    """Check a quote against its source, or a URL against the seat's own search results."""
    url = next(filter(_is_url, (citation.url.strip(), citation.path)), "")
    if url and (citation.path in ("", url) or not citation.quote.strip()):
        found = _page(url) in map(_page, urls)
        return Evidence("sourced", url=url) if found else UNVERIFIED
    if not citation.quote.strip():
        return UNVERIFIED
    for path, text, removed in _sources(citation.path, matter, read):
        text = unicodedata.normalize("NFC", text)
        if span := _nearest(citation.quote, text, citation.line):
            return _cut(path, text, *span, removed)
    return Evidence("false", path=citation.path, line=citation.line, quote=citation.quote)


def trust(citation: Citation) -> Evidence:
    """Take a citation at its word, as tools without the check do. For the bench alone."""
    if not citation.quote.strip():
        return UNVERIFIED
    path, line, quote = citation.path, max(1, citation.line), citation.quote
    return Evidence("verified", path, line, line, quote, excerpt=quote, excerpt_line=line)


def stands_in(quote: str, text: str) -> bool:
    return bool(quote.strip()) and _pattern(quote).search(squash(text)) is not None


def _pattern(quote: str) -> re.Pattern[str]:
    """Only white space and Unicode form are free. "safe" is no quote from "unsafe"."""
    quote = squash(quote)
    before = f"(?<!{_WORD})" if re.match(_WORD, quote[0]) else ""
    after = f"(?!{_WORD})" if re.match(_WORD, quote[-1]) else ""
    return re.compile(before + r"\s+".join(map(re.escape, quote.split())) + after)


def _nearest(quote: str, text: str, claimed_line: int) -> tuple[int, int, int] | None:
    """The line, start and end of the occurrence closest to the line that the seat gave."""
    spans, line, counted = [], 1, 0
    for match in _pattern(quote).finditer(text):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        spans.append((line, *match.span()))
        if line >= claimed_line:
            break
    return min(spans, key=lambda span: abs(span[0] - claimed_line), default=None)


def _sources(path: str, matter: Matter, read: Reader) -> Iterator[tuple[str, str, bool]]:
    """The texts that a path may mean. An exhibit is frozen, so it hides the file on disk."""
    path = squash(path).replace("\\", "/")
    path = path.removeprefix(matter.project.replace("\\", "/") + "/").removeprefix("./")
    said = {"question": matter.question, "brief": matter.brief, "commit messages": matter.intent}
    said |= {option.id: option.detail for option in matter.options if option.detail}
    for name in (path, re.sub(r"^[ab]/", "", path)):  # as a diff's header spells it
        for exhibit in matter.exhibits:
            if name and name in (squash(exhibit.name), squash(exhibit.old_name)):
                yield exhibit.name, exhibit.text, False
                yield exhibit.old_name or exhibit.name, exhibit.old_text, True
                return
    if path in said:
        yield path, said[path], False
    elif matter.source == "project" and (text := read(path)) is not None:
        yield path, text, False


def _cut(path: str, text: str, line: int, start: int, end: int, removed: bool) -> Evidence:
    quote = text[start:end]
    above = text[max(0, start - CONTEXT_CHARS) : start].split("\n")[-CONTEXT_LINES - 1 :]
    below = text[end : end + CONTEXT_CHARS].split("\n")[: CONTEXT_LINES + 1]
    excerpt = "\n".join(above) + quote + "\n".join(below)
    return Evidence(
        "verified",
        path=path,
        line=line,
        end_line=line + quote.count("\n"),
        quote=quote,
        removed=removed,
        excerpt=clip(excerpt.rstrip(), LONGEST_EXCERPT),
        excerpt_line=line - len(above) + 1,
    )


def _is_url(text: str) -> bool:
    return re.fullmatch(r"https?://\S+", text) is not None


def _page(url: str) -> str:
    return url.partition("#")[0].rstrip("/")
