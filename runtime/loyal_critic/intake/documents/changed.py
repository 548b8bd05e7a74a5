"""A changed document's two versions, as the text that a diff can be made of."""

from dataclasses import replace

from loyal_critic.core.documents import Origin
from loyal_critic.intake import kinds
from loyal_critic.intake.documents import ENDINGS, OnePicture, Unreadable, extract, origin_of
from loyal_critic.intake.documents.results import MACROS
from loyal_critic.intake.showing import Side
from loyal_critic.intake.text import decode_source


def sides(
    old: Side | None, new: Side | None, before: bytes, after: bytes
) -> tuple[Side | None, Side | None] | str | None:
    """None if the file is no document, or the harmless reason for only listing it."""
    present = [side for side in (old, new) if side]
    origin = _origin(present[-1].name, after if new else before)
    is_barred = any(s.mode == kinds.LINK or s.unread not in ("", kinds.BINARY) for s in present)
    if not origin or is_barred:
        return None
    was, now = old and _read(old, origin, before), new and _read(new, origin, after)
    read = [side for side in (was, now) if side]
    if origin == "notebook" and not all(side.origin or side.unread for side in read):
        return None  # it does not parse, so both versions are shown as the text that they are
    if all(side.unread == kinds.MEDIA for side in read):
        return kinds.MEDIA
    if now and now.unread == kinds.MEDIA:
        now = replace(now, unread="it had text, and now has none")
    if was == now:
        return kinds.OUTPUTS if origin == "notebook" else kinds.MEDIA
    return was, now


def _origin(name: str, data: bytes) -> Origin | None:
    """Its name has to agree, since a script or a jar can be a sound document too."""
    origin = origin_of(name, data)
    return origin if origin and name.lower().endswith(ENDINGS[origin]) else None


def _read(side: Side, origin: Origin, data: bytes) -> Side:
    try:
        found = extract(origin, data, outputs=False) if _origin(side.name, data) else None
    except OnePicture:
        return replace(side, unread=kinds.MEDIA)
    except Unreadable as cause:
        return replace(side, unread=f"it {cause}".removesuffix("."))
    if not found:
        return side
    if MACROS in found.omitted:
        return replace(side, unread="it has macros, which cannot be shown")
    text, pictures, omitted = found
    return Side(side.name, side.mode, text, origin=origin, pictures=pictures, omitted=omitted)


def text_of(name: str, data: bytes) -> str | None:
    """A file's text as a change would show it, unmasked. None if it has none."""
    origin = _origin(name, data)
    side = origin and _read(Side(name, "", ""), origin, data)
    return side.text if side and side.origin else decode_source(data)
