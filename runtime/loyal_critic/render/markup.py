"""Anyone's text, and checked evidence, as HTML. These are the report template's filters."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from loyal_critic.core.evidence import CONTEXT_CHARS, Evidence
from loyal_critic.render import citations
from loyal_critic.render.prose import WHOLE, blocks

CONTEXT_LINES = 2

_SPAN_OR_ID = re.compile(r"(?<!`)`([^`\n]+)`(?!`)|(?<![\w/.-])[A-Z]\d+[a-z]*(?![\w/-])")


class Anchor(NamedTuple):
    """Where a claim's id leads."""

    target: str
    words: str


class Cited(NamedTuple):
    """One line of an excerpt, split around the part that was quoted."""

    number: int
    before: str
    quoted: str = ""
    after: str = ""


@pass_context
def line(page: Context, text: str, ids: bool = True) -> Markup:
    """Its `code spans` are set as code and the ids of claims are links. Nothing else is markup."""
    anchors: Mapping[str, Anchor] = page["anchors"] if ids else {}

    def marked(found: re.Match[str]) -> str:
        if found[1]:
            return f"<code>{found[1]}</code>"
        if anchor := anchors.get(found[0]):
            return Markup('<a href="#{}" title="{}">{}</a>').format(*anchor, found[0])
        return found[0]

    return Markup(_SPAN_OR_ID.sub(marked, str(escape(text))))


@pass_context
def prose(page: Context, text: str, ids: bool = True) -> Markup:
    return Markup().join(
        _pre(block.text) if block.code else _paragraph(line(page, block.text, ids))
        for block in blocks(text)
    )


@pass_context
def points(page: Context, items: Sequence[str], label: str = "") -> Markup:
    item = Markup('<li dir="auto">{}{}</li>')
    listed = Markup().join(item.format(label, line(page, text)) for text in items)
    return Markup('<ul class="points">{}</ul>').format(listed) if items else Markup()


def link(evidence: Evidence, label: str = "") -> Markup:
    """Only a page that code found among the seat's own search results becomes a link."""
    if evidence.has_source and (page := re.fullmatch(r"https?://(\S+)", evidence.url)):
        anchor = Markup('<a class="place" href="{}" rel="noopener noreferrer nofollow">{}</a>')
        return anchor.format(evidence.url, page[1])
    label = label or evidence.place
    return Markup('<span class="place">{}</span>').format(label) if label else Markup()


def quotation(evidence: Evidence) -> Markup:
    if not (caption := citations.of(evidence).caption):
        return Markup()
    lines = WHOLE.quote(evidence)
    quote = _pre("\n".join(lines)) if len(lines) > 1 else Markup().join(map(_paragraph, lines))
    return Markup("<blockquote>{}{}</blockquote>").format(quote, link(evidence, caption))


def excerpt(evidence: Evidence) -> Iterator[Cited]:
    """The cited lines and their neighbours. A line that the excerpt cuts short says so."""
    text, at = evidence.excerpt, evidence.excerpt.find(evidence.quote)
    if at >= 0 and len(text) - at - len(evidence.quote) >= CONTEXT_CHARS:
        text += "…"
    if at >= CONTEXT_CHARS:
        text = "…" + text
    quoted = dict(enumerate(evidence.quote.split("\n"), evidence.line))
    near = range(evidence.line - CONTEXT_LINES, evidence.end_line + CONTEXT_LINES + 1)
    lines = {n: line for n, line in enumerate(text.split("\n"), evidence.excerpt_line) if n in near}
    written = [n for n, line in lines.items() if line.strip()]
    for number in range(written[0], written[-1] + 1) if written else ():
        whole, quote = lines[number], quoted.get(number)
        if not quote:
            yield Cited(number, whole)
        else:  # a very long quote is clipped, and then so is its last line
            yield Cited(number, *(whole.partition(quote) if quote in whole else ("", whole, "")))


def _paragraph(text: str) -> Markup:
    return Markup('<p dir="auto">{}</p>').format(text)


def _pre(code: str) -> Markup:
    return Markup('<pre dir="ltr">{}</pre>').format(code)
