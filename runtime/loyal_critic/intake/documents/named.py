"""A document or an image that the user names, as an exhibit."""

from dataclasses import replace
from typing import Literal

from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit
from loyal_critic.core.sources import is_prose
from loyal_critic.intake import kinds
from loyal_critic.intake.documents import Unreadable, extract, origin_of, pictures
from loyal_critic.intake.documents.illustrations import illustrate
from loyal_critic.intake.project import Project
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.showing import show_text
from loyal_critic.intake.text import decode

Kind = Literal["file", "text"]


def of_bytes(project: Project, name: str, kind: Kind, data: bytes) -> Exhibit | None:
    """None for plain text."""
    if origin := origin_of(name, data):
        try:
            found = extract(origin, data)
        except Unreadable as cause:
            raise BadInput(f"{name} {cause}") from None
        if found and not found.text.strip():
            raise BadInput(f"{name} is empty. Save it first, or name another file.")
        return found and Exhibit(
            name,
            kind,
            show_text(project, found.text, name),
            origin=origin,
            pictures=found.pictures,
            omitted=tuple(map(mask, found.omitted)),
        )
    if not name.lower().endswith(pictures.ENDINGS) or decode(data) is not None:
        return None
    try:
        picture = replace(pictures.load("", data, whole=True), needed=True)
    except ValueError as cause:
        raise BadInput(f"{name} cannot be shown: it is {cause}. Save it as a PNG.") from None
    return Exhibit(name, kind, f"[image {pictures.digest(data)}]\n", pictures=(picture,))


def of_text(project: Project, name: str, kind: Kind, text: str) -> Exhibit:
    if kind == "file" and not is_prose(name):
        return Exhibit(name, kind, show_text(project, text, name), bulk=kinds.is_bulk(name, text))
    text, shown, omitted = illustrate(project, name, text)
    text = show_text(project, text, name)
    return Exhibit(name, kind, text, pictures=shown, omitted=tuple(map(mask, omitted)))


def within_picture_limit(exhibits: list[Exhibit]) -> list[Exhibit]:
    """Scans and named images keep their pictures. Others keep theirs while there is room."""
    needed = sum(picture.needed for exhibit in exhibits for picture in exhibit.pictures)
    if needed > pictures.MOST:
        raise BadInput(
            f"{needed} images or scanned pages are past the limit of {pictures.MOST}. Name fewer."
        )
    room, fits = pictures.MOST - needed, []
    has_text = not all(map(_is_image, exhibits))
    for exhibit in exhibits:
        kept, omitted = [], list(exhibit.omitted)
        for picture in exhibit.pictures:
            if picture.needed:
                kept.append(picture)
            elif room:
                kept.append(picture)
                room -= 1
            else:
                omitted.append(f"{picture.name} ({pictures.TOO_MANY})")
        if has_text and _is_image(exhibit):  # it only illustrates the rest
            kept = [replace(kept[0], needed=False)]
        fits.append(replace(exhibit, pictures=tuple(kept), omitted=tuple(omitted)))
    return fits


def _is_image(exhibit: Exhibit) -> bool:
    return any(not picture.name for picture in exhibit.pictures)
