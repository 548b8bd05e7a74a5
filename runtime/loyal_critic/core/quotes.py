"""Finds a quote in a text, whatever its presentation. Words, digits and operators stay exact.

A quote becomes a pattern in which only white space and typography are free. It is tried on the
text as it is, and then on the text with its markup blanked, which leaves every offset true.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

MOST_STARTS = 20  # occurrences of its first piece from which a quote with gaps is tried
_LONGEST_SENTENCE = 2000

# Letters and digits of the scripts that put spaces between words.
_LETTER = r"[0-9A-Za-z_\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f\u1e00-\u1fff]"
_INVISIBLE = "[\u00ad\u200b-\u200d\u2060\ufeff]"
_ALIKE = (
    ("'", "‘", "’", "‚", "′", "ʼ"),
    ('"', "“", "”", "„", "«", "»", "″"),
    ("-", "‐", "‑", "‒", "–", "—", "―", "−"),
    ("...", "…"),
    ("->", "→"),
    ("<=", "≤"),
    (">=", "≥"),
    ("!=", "≠"),
)
_SPELLINGS: dict[str, tuple[str, ...]] = {mark: marks for marks in _ALIKE for mark in marks}
_SPELLINGS |= {"--": ("--", "—", "–")} | dict.fromkeys("—–", (*_SPELLINGS["-"], "--"))
_ANY_MARK = r"\[masked(?:-[0-9a-f]{10})?\]"  # for a quote that leaves out a mark's digits
_TOKEN = re.compile(rf"{_LETTER}+|\[masked\]|\.\.\.|--|->|[<>!]=|\S")

_ELLIPSIS = re.compile(r"[\[(](?:\.\.\.|…)[\])]|\. \. \.|\.\.\.(?!\.)|…")
_NUMBER = re.compile(r"^ *(?:[\w./-]+:)?L?(\d+)(?:([\t→])|:| ?\|)", re.M)
_NEGATION = re.compile(
    r"\b(?:not?|never|none|nor|neither|nothing|cannot|without|unless|except)\b|n['’]t\b|![\w(=]"
    r"|(?<!\S)! |\b(?:nicht|kein\w*|nie|ohne|pas|jamais|sans|non|nunca|não|не|нет)\b"
    "|[不没沒無无]|ない",
    re.I,
)
_SENTENCE_END = {
    False: re.compile(r"[.?](?=\s)|\n"),
    True: re.compile(r"(?<!\.\w)[.!?](?=\s)|\n(?=\s*[-*#|\n]|\d+\.)"),  # a line's end may be a wrap
}
_OURS = re.compile(
    r"<<[0-9a-f]{16}[^>\n]*>*|\[(?:not in the patch|struck|a participant)\]|@@ [-+\d, ]+ @@"
    r"|\\ No newline at end of file"
    r"|\[(?:page \d+|margin|this page is a picture|image(?: \w+)?|(?:code|markdown) cell|output)\]"
)
_UNESCAPED = {"\\n": "\n", "\\t": "\t", '\\"': '"', "&lt;": "<", "&gt;": ">", "&amp;": "&"}
_ESCAPED = re.compile("|".join(map(re.escape, _UNESCAPED)))
_FILLER = "a an and are as at be but by for from if in is it of on or that the this to we with"

_CODE_SPAN = r"(?P<code>`{1,3}[^`]{1,2000}`{1,3})"
_STARS = r"(?<![\w*])(?P<stars>\*{1,3})(?=[^\s*])[^*]{1,600}(?<=\S)(?P=stars)(?![\w*])"
_BARS = r"(?<!\w)(?P<bars>_{1,3})(?=[^\s_]).{1,600}?(?<=[^\s_])(?P=bars)(?!\w)"
_LINK = r"(?P<link>\[[^][]{1,300}\])\([^()\s]{1,600}\)"
_MARKUP = {
    False: re.compile(f"{_CODE_SPAN}|{_STARS.replace('[^*]', '[A-Za-z ]')}"),  # as in a comment
    True: re.compile(f"{_CODE_SPAN}|{_STARS}|{_BARS}|{_LINK}", re.S),
}
_COMMENT = re.compile(r"[ \t]*(#+:?|//[/!]?|--?|;+|%+|\*(?!/)|>+)(?=\s|$)")


class Span(NamedTuple):
    line: int
    start: int
    end: int


def find(quote: str, text: str, near: int = 0, *, prose: bool = True) -> Span | None:
    """The occurrence nearest a line, in a text that is in Unicode's composed form."""
    for reading, line in _readings(quote, prose):
        for words, view in _views(reading, text, prose):
            pieces = [piece for piece in _ELLIPSIS.split(words) if piece.strip()]
            for tried in ([words], pieces) if pieces != [words] else (pieces,):
                span = _nearest(tried, view, line or near, prose) if tried else None
                if span and line in (0, span.line) and not _renumbered(quote, reading, text, span):
                    return span
    return None


def stands_in(quote: str, text: str) -> bool:
    """Whether someone said these very words, in one piece."""
    text = unicodedata.normalize("NFC", text)
    return bool(quote.strip()) and _nearest([quote], text, 0, True) is not None


def says_something(quote: str) -> bool:
    """A full stop, "a" or one of our own marks stands in any text, and so shows nothing."""
    tokens = _tokens(_ELLIPSIS.sub(" ", _OURS.sub(" ", quote)))
    words = [token for token in tokens if re.search(r"[^\W_]", token)]
    telling = [word for word in words if word.lower() not in _FILLER.split()]
    expression = len(tokens) > 2 and any(re.match(r"[-+*/<>=!(\[]", token) for token in tokens)
    return any(len(word) > 2 or len(words) > 1 or expression for word in telling)


def departure(quote: str, text: str, *, prose: bool) -> tuple[str, str]:
    """The start of a quote that does stand in a text, and how the text goes on from there."""
    tokens, view = _tokens(_bare(quote, prose)), _bare(text, prose)

    def start_of(length: int) -> re.Match[str] | None:
        return _pattern(tokens[:length], _has_invisible(view)).search(view)

    length = bisect_left(range(1, len(tokens) + 1), True, key=lambda n: not start_of(n))
    if length < 2 or not (match := start_of(length)):
        return "", ""
    return text[match.start() : match.end()], text[match.end() : match.end() + 80]


def _readings(quote: str, prose: bool) -> Iterator[tuple[str, int]]:
    """The quote, then less and less of what a reader adds, with any line that this commits it to.

    "404: gone" may be a line's number or a part of it, so such a number has to be the true one.
    """
    line = 0
    yield quote, line
    numbers = list(_NUMBER.finditer(quote))
    if numbers and numbers[0].start() <= len(quote) - len(quote.lstrip()):
        line = 0 if numbers[0][2] else int(numbers[0][1])
        yield (quote := _NUMBER.sub("", quote)), line
    if wrapped := re.fullmatch(r"\s*(?:```\w*\n(.+)```|[\"“'‘](.+)[\"”'’])\s*", quote, re.S):
        yield (quote := wrapped[1] or wrapped[2]), line
    if (unescaped := _ESCAPED.sub(lambda found: _UNESCAPED[found[0]], quote)) != quote:
        yield (quote := unescaped), line
    prose = prose or re.match(r"\s*[^\W\d_]+(?: [a-z']+){3}", quote) is not None  # as in a comment
    if prose and (quote := quote.strip()).endswith((".", ",")) and not quote.endswith(".."):
        yield (quote := quote[:-1]), line
    if prose and re.match(r"[^\W\d_][a-z]* ", quote):  # begun as a sentence of its own
        yield quote[0].swapcase() + quote[1:], line


def _renumbered(quote: str, reading: str, text: str, span: Span) -> bool:
    """Whether what was taken for a line's number is data, and differs: "50→80" for "20→80"."""
    is_cut = _NUMBER.match(quote) and not _NUMBER.match(reading)
    return bool(is_cut and re.search(r"\d[\t→]\s*$", text[max(0, span.start - 9) : span.start]))


def _views(quote: str, text: str, prose: bool) -> Iterator[tuple[str, str]]:
    links = "](" in quote  # an address may be left out, but one that is quoted has to be true
    yield quote, text
    if (bare := _bare(text, prose, links)) != text:
        yield quote, bare
    if (words := _bare(quote, prose, links)) != quote:
        yield words, bare


def _tokens(quote: str) -> list[str]:
    return _TOKEN.findall(re.sub(_INVISIBLE, "", unicodedata.normalize("NFC", quote)))


def _pattern(tokens: list[str], invisible: bool) -> re.Pattern[str]:
    """No quote ends inside a word: "safe" is not in "unsafe", "10" in "10.5", "can" in "can't"."""
    if not tokens:
        return re.compile("(?!)")
    hidden = f"{_INVISIBLE}*+" if invisible else ""
    parts, after_word = list[str](), False
    for token in tokens:
        is_word = re.match(_LETTER, token) is not None
        if parts:
            parts.append(hidden + (r"\s++" if is_word and after_word else r"\s*+") + hidden)
        spellings = sorted(_SPELLINGS.get(token, (token,)), key=len, reverse=True)
        spelt = f"(?:{'|'.join(hidden.join(map(re.escape, s)) for s in spellings)})"
        parts.append(_ANY_MARK if token == "[masked]" else spelt)
        after_word = is_word
    # A pattern that begins with its word, and only then looks back, is found many times faster.
    at, width = (0, 0) if invisible else (1, len(tokens[0]))
    parts.insert(at, "".join(f"(?<!{bar}.{{{width}}})" for bar in _barred_before(tokens[0])))
    return re.compile("".join(parts) + _barred_after(tokens[-1]))


def _barred_before(token: str) -> list[str]:
    """What would make a quote's first token the tail of a longer word, number or operator."""
    barred = [_LETTER, "[Nn]on-"] if re.match(_LETTER, token) else []
    if token[0].isdigit():
        barred += [r"\d[.,]", "[ (=][-−.]"]
    return ["[<>=!]"] if token == "=" else barred


def _barred_after(token: str) -> str:
    """The same for its last token, as a look-ahead."""
    if token in ("<", ">", "=", "!"):
        return "(?!=)"
    word = f"(?!{_LETTER}|['’]t\\b)" if re.match(_LETTER, token) else ""
    return word + r"(?![.,]\d)" if token[-1].isdigit() else word


def _has_invisible(text: str) -> bool:
    return not text.isascii() and re.search(_INVISIBLE, text) is not None


def _nearest(pieces: list[str], text: str, near: int, prose: bool) -> Span | None:
    tokens, invisible = list(map(_tokens, pieces)), _has_invisible(text)
    words = {token for piece in tokens for token in piece if token.isalnum()} - {*_SPELLINGS}
    if not (invisible or all(word in text for word in words)):
        return None
    first, *rest = (_pattern(piece, invisible) for piece in tokens)
    starts, line, counted = [], 1, 0
    for match in first.finditer(text):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        starts.append(Span(line, *match.span()))
        if line >= near and len(starts) >= MOST_STARTS and starts[-MOST_STARTS].line >= near:
            break
    for span in sorted(starts, key=lambda span: abs(span.line - near))[:MOST_STARTS]:
        if (end := _end(rest, text, span.end, prose)) is not None:
            return span._replace(end=end)
    return None


def _end(pieces: list[re.Pattern[str]], text: str, end: int, prose: bool) -> int | None:
    """Where the later pieces end. No gap may take a negation out of a sentence that is quoted."""
    for piece in pieces:
        if not (match := piece.search(text, end)):
            return None
        start, sentences = match.start(), _SENTENCE_END[prose].split
        head = sentences(text[end - 1 : min(start, end + _LONGEST_SENTENCE)])[0]
        tail = sentences(text[max(end - 1, start - _LONGEST_SENTENCE) : start])[-1]
        if _NEGATION.search(f"{head} {tail}{text[start]}"):
            return None
        end = match.end()
    return end


@lru_cache(maxsize=16)
def _bare(text: str, prose: bool, keep_links: bool = False) -> str:
    """The text with spaces in place of emphasis, and of the markers in a wrapped comment."""

    def blank(match: re.Match[str]) -> str:
        found = match.groupdict()
        if found["code"]:
            return match[0].replace("`", " ")
        if keep_links and (link := found.get("link")):
            return _MARKUP[prose].sub(blank, link) + match[0][len(link) :]
        inner = found.get("link") or match[0]
        edge = 1 if found.get("link") else len(found["stars"] or found["bars"])
        return (" " * edge + _MARKUP[prose].sub(blank, inner[edge:-edge])).ljust(len(match[0]))

    return _MARKUP[prose].sub(blank, "\n".join(_unwrapped(text, prose)))


def _unwrapped(text: str, prose: bool) -> Iterator[str]:
    """A marker counts as one only if the line above has it too: elsewhere it may be an operator."""
    above, in_block = "", False
    for line in text.split("\n"):
        match = _COMMENT.match(line)
        mark = match[1] if match else ""
        goes_on = above.lstrip().startswith(mark) or (mark in ("#", "//") and f" {mark} " in above)
        if (mark.startswith(("*", ">")) or mark == "-") and not prose:
            goes_on = in_block and mark == "*"
        yield " " * match.end() + line[match.end() :] if match and goes_on else line
        above, in_block = line, ("/*" in line or in_block) and "*/" not in line
