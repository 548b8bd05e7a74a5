"""A notebook's cells and the metadata that decides how they run."""

import base64
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from loyal_critic.intake.documents.pictures import Album, digest
from loyal_critic.intake.documents.results import Extract, unmarked
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.text import decode, escape

OUTPUT_CHARS = 4_000  # of one output: its first and last lines are kept

# What running or viewing a notebook writes. Any other key may change what it does, and is shown.
_TRACES = frozenset(
    (
        *("execution", "ExecuteTime", "executionInfo", "outputId", "execution_count", "outputs"),
        *("collapsed", "scrolled", "id", "widgets", "signature", "orig_nbformat"),
        "orig_nbformat_minor",
    )
)
_SHOWN_APART = ("cell_type", "source", "metadata", "attachments", "cells")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_TEXTS = ("text/markdown", "text/plain", "text/latex", "text/html")


def read(data: bytes, *, outputs: bool) -> Extract | None:
    import nbformat

    album = Album()
    try:
        with warnings.catch_warnings(action="ignore"):
            # Unlike `nbformat.reads`, this does not validate, and few saved notebooks are valid.
            saved = nbformat.reader.reads(decode(data) or "")  # type: ignore[no-untyped-call]
            book = nbformat.convert(saved, 4)  # type: ignore[no-untyped-call]
        blocks = [*_cells(book.cells, album, outputs)]
        if settings := _settings(book.metadata) | _settings(book, "nbformat", "nbformat_minor"):
            blocks.append(f"[notebook metadata]\n{_json(settings, indent=1)}")
        if not outputs and any(cell.get("outputs") for cell in book.cells):
            album.omitted.append("outputs")
    except Exception:  # any JSON may be in the file, and nbformat raises whatever that leads to
        return None
    return Extract("\n\n".join(blocks) + "\n", tuple(album.pictures), tuple(album.omitted))


def _cells(cells: list[Any], album: Album, outputs: bool) -> Iterator[str]:
    for number, cell in enumerate(cells, 1):
        if not re.fullmatch(r"\w+", cell.cell_type):
            raise ValueError(cell.cell_type)
        lines = [f"[{cell.cell_type} cell]"]
        if settings := _settings(cell.get("metadata", {})) | _settings(cell):
            lines.append(f"[metadata] {_json(settings)}")
        source = escape(cell.source.replace("\r\n", "\n"))
        lines.append(unmarked("notebook", source).removesuffix("\n"))
        for name, bundle in cell.get("attachments", {}).items():
            lines.append(f"[attachment {_json(name)}: {digest(_json(bundle).encode())}]")
            _add_picture(album, f"attachment in cell {number}", bundle)
        for output in cell.get("outputs", ()) if outputs else ():
            lines += ["[output]", _output(output, f"output of cell {number}", album)]
        yield "\n".join(lines)


def _settings(mapping: Mapping[str, Any], *apart: str) -> dict[str, Any]:
    left_out = {*_TRACES, *_SHOWN_APART, *apart}
    return {key: value for key, value in mapping.items() if key not in left_out and value != {}}


def _json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, indent=indent)


def _add_picture(album: Album, name: str, bundle: Mapping[str, Any]) -> bool:
    kind = min((kind for kind in bundle if kind.startswith("image/")), default="")
    if kind:
        is_drawn = kind == "image/svg+xml"
        album.add(name, b"" if is_drawn else base64.b64decode("".join(bundle[kind])))
    return bool(kind)


def _output(output: Any, name: str, album: Album) -> str:
    bundle = output.get("data", {})
    if _add_picture(album, name, bundle):
        return "[image]"
    if output.output_type == "error":
        text = f"{output.ename}: {output.evalue}"
    else:
        text = output.get("text") or next((bundle[kind] for kind in _TEXTS if kind in bundle), "")
        is_placeholder = not text or re.fullmatch(r"<[\w.]+ (object|at 0x\w+)>", text)
        if is_placeholder and set(bundle) - {"text/plain"}:
            album.omitted.append(f"{name} (not text)")
    # A progress bar writes over its line. Masking comes first, since a cut secret goes unknown.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in _COLOUR.sub("", text).split("\n")]
    text = mask(escape("\n".join(lines))).rstrip("\n")
    if len(text) > OUTPUT_CHARS:
        album.omitted.append(f"the middle of the {name}")
        text = f"{text[: OUTPUT_CHARS // 2]}\n[left out]\n{text[-OUTPUT_CHARS // 2 :]}"
    return unmarked("notebook", text)
