"""A Word file as Markdown-like text.

python-docx opens the package. Its own `text` leaves out tracked insertions, text boxes, content
controls and notes, so the XML is walked here, and an element that is unknown gives up its text.
"""

import re
import zipfile
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from loyal_critic.core.text import squash
from loyal_critic.intake.documents import pictures
from loyal_critic.intake.documents.results import MACROS, Extract, Unreadable, unmarked
from loyal_critic.intake.documents.wordstyles import Styles, attribute, is_on, tag, value_at

MAX_EXPANDED = 50_000_000  # bytes, once unpacked

_SECTIONS = {
    "footnotes": ("footnotes",),
    "endnotes": ("endnotes",),
    "comments": ("comments",),
    "headers and footers": ("header", "footer"),
}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = ("footnote", "endnote", "comment")
_ADDED, _REMOVED = ("ins", "moveTo"), ("del", "moveFrom")
_OBJECTS = {"chart": "a chart", "OLEObject": "an embedded file", "contentPart": "handwriting"}
_FORMULAS = {"num": "({})/", "den": "({})", "sup": "^({})", "sub": "_({})", "rad": "√({})"}
_FORMULAS |= {"d": "({})"}
_OURS = re.compile(r"\[(image \w+|[\w' ]+, not shown|headers and footers)\]")


def read(data: bytes) -> Extract:
    from docx.package import Package

    if not data.startswith(b"PK"):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Unreadable("is encrypted. Save a copy with no password.")
        raise Unreadable("is in the format of Word 2003. Save it as .docx or PDF.")
    try:
        _refuse_expanding(data)
        (main,) = _related(Package.open(BytesIO(data)), "officeDocument")
        return _Reader(main).read()
    except Unreadable:
        raise
    except Exception:  # zipfile, zlib, lxml and python-docx each have their own
        raise Unreadable("is damaged, or not a Word file. Save it again as .docx.") from None


def _refuse_expanding(data: bytes) -> None:
    """zipfile never unpacks more than the size that an entry declares."""
    entries = zipfile.ZipFile(BytesIO(data)).infolist()
    if any(entry.flag_bits & 1 for entry in entries):
        raise Unreadable("is encrypted. Save a copy with no password.")
    if sum(entry.file_size for entry in entries) > MAX_EXPANDED:
        raise Unreadable(f"expands past {MAX_EXPANDED // 10**6} MB. Save the part that matters.")


def _related(part: Any, *kinds: str) -> list[Any]:
    links = (link for link in part.rels.values() if link.reltype.rpartition("/")[2] in kinds)
    return sorted((link.target_part for link in links), key=lambda part: part.partname)


def _xml(part: Any) -> Any:
    from docx.oxml import parse_xml

    return part.element if hasattr(part, "element") else parse_xml(part.blob)


class _Reader:
    def __init__(self, main: Any) -> None:
        self._part = main
        self._styles = Styles(map(_xml, _related(main, "styles", "numbering")))
        self._album = pictures.Album()
        self._images: set[str] = set()

    def read(self) -> Extract:
        main = self._part
        blocks = list(self._blocks(_xml(main)))
        for title, kinds in _SECTIONS.items():
            found: list[str] = []
            for part in _related(main, *kinds):
                self._part = part  # each has its own links and images
                found += self._blocks(_xml(part))
            if found:
                blocks += [f"[{title}]", *dict.fromkeys(found)]
        if not re.search(r"\w", _OURS.sub("", "".join(blocks))):
            raise Unreadable("has no text: it is blank, or holds only pictures. Give the original.")
        if _related(main, "vbaProject"):
            self._album.omitted.append(MACROS)
        omitted = tuple(dict.fromkeys(self._album.omitted))
        return Extract("\n\n".join(blocks) + "\n", tuple(self._album.pictures), omitted)

    def _blocks(self, parent: Any) -> Iterator[str]:
        for element in _children(parent):
            name = tag(element)
            if name == "p":
                yield from self._paragraph(element)
            elif name == "tbl":
                yield "\n".join(self._rows(element))
            elif name in _NOTES:
                if said := squash(" ".join(self._blocks(element))):
                    yield f"[{name} {attribute(element, 'id')}] {said}"
            elif name == "altChunk":
                raise Unreadable("has text that Word has yet to merge in. Open it and save it.")
            else:
                yield from self._blocks(element)

    def _rows(self, table: Any) -> Iterator[str]:
        for row in _nearest(table, "tr"):
            cells = []
            for cell in _nearest(row, "tc"):
                span = value_at(cell, "tcPr", "gridSpan") or "1"
                cells += [squash(" ".join(self._blocks(cell))), *[""] * min(int(span) - 1, 63)]
            is_deleted = row.find("{*}trPr/{*}del") is not None
            text = f"| {' | '.join(cells)} |"
            yield f"[row deleted in a tracked change] {text}" if is_deleted else text

    def _paragraph(self, paragraph: Any) -> Iterator[str]:
        """As it reads with its tracked changes accepted, and then as it read before them."""
        now = self._text(paragraph, _REMOVED).strip()
        label, level = self._styles.label(paragraph), self._styles.heading(paragraph)
        if now and level:
            yield f"{'#' * level} {squash(f'{label} {now}')}"
        elif now:
            yield unmarked("word", f"{label} {now}" if label else now)
        is_tracked = any(tag(element) in _ADDED + _REMOVED for element in paragraph.iter())
        if is_tracked and (before := self._text(paragraph, _ADDED).strip()) != now:
            change = f"[before tracked changes] {squash(before)}"
            yield change if before else "[the paragraph above is a tracked insertion]"
        for box in _nearest(paragraph, "txbxContent"):
            if said := squash(" ".join(self._blocks(box))):
                yield f"[text box] {said}"

    def _text(self, parent: Any, skipped: tuple[str, ...]) -> str:
        parts = (self._inline(e, skipped) for e in _children(parent) if tag(e) not in skipped)
        return "".join(parts).replace("~~~~", "")

    def _inline(self, element: Any, skipped: tuple[str, ...]) -> str:
        name = tag(element)
        if name in ("t", "delText"):
            return str(element.text or "")
        if name in ("pPr", "rPr", "sdtPr", "txbxContent"):
            return ""
        if said := _CHARACTERS.get(name) or self._stand_in(element, name):
            return said
        text = self._text(element, skipped)
        if name == "r" and text.strip():
            if any(is_on(element.find(f"{{*}}rPr/{{*}}{kind}")) for kind in ("strike", "dstrike")):
                return f"~~{text}~~"
            is_raised = value_at(element, "rPr", "vertAlign") == "superscript"
            return f"^{text}" if is_raised and text.isdigit() else text  # or 10^6 reads 106
        if name == "hyperlink" and (link := self._part.rels.get(attribute(element, "id"))):
            return text if link.target_ref == text else f"[{text}]({link.target_ref})"
        if name == "nary":
            return (value_at(element, "naryPr", "chr") or "∫") + text
        return _FORMULAS.get(name, "{}").format(text) if text else ""

    def _stand_in(self, element: Any, name: str) -> str:
        """Words for an element that has none of its own."""
        if name.endswith("Reference") and (kind := name.removesuffix("Reference")) in _NOTES:
            return f"[{kind} {attribute(element, 'id')}]"
        if name in ("blip", "imagedata"):
            return self._image(attribute(element, "embed") or attribute(element, "id"))
        if name in _OBJECTS:
            return self._omit(_OBJECTS[name])
        if name == "relIds":  # SmartArt
            data = _xml(self._part.related_parts[attribute(element, "dm")])
            return f"[diagram: {'; '.join(self._blocks(data))}]" + self._omit("a diagram's layout")
        if name == "checkBox":
            state = element.find("{*}checked")
            return "☒" if is_on(element.find("{*}default") if state is None else state) else "☐"
        if name == "ddList":
            entries = [attribute(entry, "val") for entry in element.findall("{*}listEntry")]
            chosen = int(value_at(element, "result") or 0)
            return "".join(entries[chosen : chosen + 1])
        if name == "sym":
            return f"[symbol {attribute(element, 'font')} {attribute(element, 'char')}]"
        return attribute(element, "string") if name == "textpath" else ""  # a watermark

    def _image(self, link: str) -> str:
        if (part := self._part.related_parts.get(link)) is None:
            return self._omit("a linked image")
        name = f"image {pictures.digest(part.blob)}"
        if name not in self._images:
            self._images.add(name)
            self._album.add(name, part.blob)
        return f"[{name}]"

    def _omit(self, what: str) -> str:
        self._album.omitted.append(what)
        return f"[{what}, not shown]"


def _children(parent: Any) -> list[Any]:
    """Word saves a text box or a shape twice, in a newer form and an older one."""
    children = list(parent.iterchildren("{*}*"))
    return children[:1] if tag(parent) == "AlternateContent" else children


def _nearest(parent: Any, name: str) -> Iterator[Any]:
    for child in _children(parent):
        yield from [child] if tag(child) == name else _nearest(child, name)
