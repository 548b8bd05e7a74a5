"""A PDF's pages as text, and as pictures where text does not say all. `pdf.py` runs this."""

import ctypes
import pickle
import re
import resource
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from loyal_critic.core.documents import MARGIN, Picture, unligatured
from loyal_critic.core.text import some, squash
from loyal_critic.intake.documents import pdf, pictures
from loyal_critic.intake.documents.results import Extract, OnePicture, Unreadable, unmarked
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.text import MAX_BYTES

MOST_PAGES = 2_000

_OCR = "Add a text layer, as `ocrmypdf --redo-ocr IN.pdf OUT.pdf` does, or give the original."
_STAMP_CHARS = 200  # a scanner may add a line of its own to each page
_FIGURE_SHARE = 0.02  # of the page; a smaller image is a logo or a bullet
_FIGURE_SHAPES = 5
_EDGE_LINES = 2
_GARBLED = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ue000-\uf8ff\ufffd]")
_BROKEN_TOKEN = re.compile(r"(?<!\S)(\S+-)\n(\S+)")


class Page(NamedTuple):
    lines: list[str]
    notes: list[str]
    kind: Literal["text", "figure", "scan"]


def extract(data: bytes) -> Extract:
    document = _open(data)
    pages, size = [], 0
    for page in document:
        pages.append(_read(page))
        page.close()
        if (size := size + sum(map(len, pages[-1].lines))) > MAX_BYTES:
            raise Unreadable(f"expands past {MAX_BYTES // 10**6} MB of text. Save a part of it.")
    if all(page.kind == "scan" or not (page.lines or page.notes) for page in pages):
        refusal = OnePicture if len(pages) == 1 else Unreadable
        raise refusal(f"has no text: it is a scan, or blank. {_OCR}")
    texts = list(_texts(pages))
    shown, omitted = _pictures(document, pages, texts)
    if attached := document.count_attachments():
        omitted.append(f"attached files ({attached})")
    return Extract("\n".join(texts) + "\n", tuple(shown), tuple(omitted))


def _open(data: bytes) -> Any:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unreadable("is encrypted. Save a copy with no password.") from None
        raise Unreadable("is a damaged PDF. Download or export it again.") from None
    if len(document) > MOST_PAGES:
        raise Unreadable(f"has more than {MOST_PAGES:,} pages. Save those that matter.")
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        raise Unreadable("is an XFA form, whose pages are not in the file. Print it to a new PDF.")
    document.init_forms()
    return document


def _read(page: Any) -> Page:
    text = page.get_textpage().get_text_range()
    text = re.sub("[\ufffe\x02]", "-\n", text).replace("\r\n", "\n").replace("\r", "")
    text, garbled = _GARBLED.subn("\ufffd", _BROKEN_TOKEN.sub(_mended, unligatured(text)))
    letters = len("".join(text.split()))
    covered, shapes = _drawn(page)
    kind: Literal["text", "figure", "scan"] = "text"
    if covered >= _FIGURE_SHARE or shapes >= _FIGURE_SHAPES:
        is_scan = not letters or (covered > 0.8 and letters < _STAMP_CHARS)
        kind = "scan" if is_scan else "figure"
    if garbled * 3 > letters:  # its fonts do not say which letters they draw
        kind, text = "scan", ""
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    return Page(lines, list(_notes(page)), kind)


def _mended(found: re.Match[str]) -> str:
    """A key that was wrapped at one of its hyphens is known as a secret only in one piece."""
    token = found[1] + found[2]
    return token if len(token) > 20 and re.search(r"\d", token) else found[0]


def _drawn(page: Any) -> tuple[float, int]:
    """The share of the page that images cover, and the number of shapes that are not mere rules."""
    area, shapes = 0.0, 0
    for thing in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]):
        box, holder = thing.get_bounds(), thing.container
        while holder is not None:
            box, holder = holder.get_matrix().on_rect(*box), holder.container
        width, height = box[2] - box[0], box[3] - box[1]
        if thing.type == raw.FPDF_PAGEOBJ_IMAGE:
            area += width * height
        elif min(width, height) > 3:  # one path may hold a whole drawing, or a line of letters
            shapes += 1 + raw.FPDFPath_CountSegments(thing) // 40
    return area / max(page.get_width() * page.get_height(), 1), shapes


def _notes(page: Any) -> Iterator[str]:
    """Comments and what was typed into a form are no part of the page's own text."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(note)
        said, name, value = (
            _string(raw.FPDFAnnot_GetStringValue, note, key) for key in (b"Contents", b"T", b"V")
        )
        if kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
            name = _string(raw.FPDFAnnot_GetFormFieldName, page.formenv, note)
            value = _string(raw.FPDFAnnot_GetFormFieldValue, page.formenv, note)
        raw.FPDFPage_CloseAnnot(note)
        if value:
            yield f"[form field] {name}: {value}"
        elif kind == raw.FPDF_ANNOT_STRIKEOUT:
            yield f"[comment] Some text on this page is struck out. {said}".rstrip()
        elif kind == raw.FPDF_ANNOT_FILEATTACHMENT:
            yield f"[attached file, not shown] {said}".rstrip()
        elif said and kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            yield f"[comment] {said}"


def _string(getter: Callable[..., int], *of: object) -> str:
    buffer = ctypes.create_string_buffer(size := getter(*of, None, 0))
    getter(*of, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return squash(buffer.raw[:-2].decode("utf-16-le", "replace"))


def _texts(pages: list[Page]) -> Iterator[str]:
    """A line is of the margin if, but for its numbers, it is at the same edge of several pages."""

    def shape(line: str) -> str:
        return re.sub(r"\d+", "0", line)

    tops = Counter(s for page in pages for s in set(map(shape, page.lines[:_EDGE_LINES])))
    feet = Counter(s for page in pages for s in set(map(shape, page.lines[-_EDGE_LINES:])))
    for number, page in enumerate(pages, 1):
        lines = [unmarked("pdf", line) for line in page.lines]
        inward = range(len(lines))
        for seen, edge in ((tops, inward[:_EDGE_LINES]), (feet, inward[::-1][:_EDGE_LINES])):
            for at in edge:
                if seen[shape(lines[at])] < 2 and not lines[at].isdigit():
                    break
                lines[at] = MARGIN + lines[at]
        if page.kind == "scan":
            lines.append("[this page is a picture]")
        yield "\n".join([f"[page {number}]", *lines, *page.notes])


def _pictures(
    document: Any, pages: list[Page], texts: list[str]
) -> tuple[list[Picture], list[str]]:
    scans, figures = (
        [n for n, page in enumerate(pages, 1) if page.kind == kind] for kind in ("scan", "figure")
    )
    if len(scans) > pictures.MOST:
        raise Unreadable(f"has no text on pages {some(map(str, scans))}: they are scans. {_OCR}")
    # A picture of a page would show what its text has masked.
    secret = _pages_with_secrets(texts) if scans or figures else set()
    if hidden := secret.intersection(scans):
        raise Unreadable(f"has a secret on page {min(hidden)}, which is a scan. Take it out.")
    chosen = [number for number in scans + figures if number not in secret][: pictures.MOST]
    shown = []
    for number in sorted(chosen):
        page = document[number - 1]
        image = page.render(scale=pictures.LONGEST_SIDE / max(*page.get_size(), 1)).to_pil()
        shown.append(replace(pictures.encode(f"page {number}", image), needed=number in scans))
    why = {n: "it holds a secret" if n in secret else pictures.TOO_MANY for n in figures}
    return shown, [f"figures on page {n} ({why[n]})" for n in figures if n not in chosen]


def _pages_with_secrets(texts: list[str]) -> set[int]:
    """They are masked as one text, since a secret may run from one page to the next."""
    lines = [(number, line) for number, text in enumerate(texts, 1) for line in text.split("\n")]
    masked = mask("\n".join(texts)).split("\n")
    return {number for (number, line), shown in zip(lines, masked, strict=True) if line != shown}


def main() -> None:
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: pdf.SECONDS,
        resource.RLIMIT_DATA: pdf.MEMORY,
    }
    for kind, most in limits.items():
        with suppress(ValueError, OSError):  # a lower limit is in force, or the system has none
            resource.setrlimit(kind, (most, most))
    try:
        found: Extract | Unreadable = extract(sys.stdin.buffer.read())
    except Unreadable as refusal:
        found = refusal
    pickle.dump(found, sys.stdout.buffer)


if __name__ == "__main__":
    main()
