"""The images that a plan embeds or names. Its text is untrusted, so it reaches only the project."""

import base64
import os
import posixpath
import re
from urllib.parse import unquote

from loyal_critic.core.text import clip
from loyal_critic.intake import readable
from loyal_critic.intake.documents import pictures
from loyal_critic.intake.documents.results import Extract
from loyal_critic.intake.project import Project, holds_home
from loyal_critic.intake.text import read_capped

_MOST_NAMES = 500
_DATA = re.compile(r"data:image/(?!svg)[\w.+-]{1,20};base64,([A-Za-z0-9+/]{40,}+=*)")
_CODE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|`[^`\n]+`", re.M | re.S)
_EMBEDDED = re.compile(
    r"!\[\[([^]|\n]{1,500})"  # a wiki's
    r"|!\[[^]\n]{0,500}\]\( *(?:<([^>\n]{1,500})>|((?:[^()\"\n]|\([^()\n]{0,20}\)){1,2000}))"
    r"|<img\b[^>]{0,500}?\bsrc *= *[\"']([^\"'\n]{1,2000})"
    r"|^ *\.\. (?:image|figure):: *(\S.{0,500})"
    r"|^image::([^[\n]{1,500})",
    re.M | re.I,
)
_REFERENCE = re.compile(r"!\[([^]\n]{0,500})\](?:\[([^]\n]{0,200})\])?")
_DEFINITION = re.compile(r"^ *\[([^]\n]{1,200})\]: *<?([^\s>]+)", re.M)
_ENDING = "|".join(map(re.escape, pictures.ENDINGS))
_NAMED = re.compile(rf"(?<![\w./~%@+-])[\w./~%@+-]{{1,300}}(?:{_ENDING})\b", re.I)


def illustrate(project: Project, name: str, text: str) -> Extract:
    """The text, with a short name in place of each image's data, and the images."""
    album = pictures.Album()

    def lifted(found: re.Match[str]) -> str:
        label = f"embedded-image-{pictures.digest(found[1].encode())}"
        try:
            data = base64.b64decode(found[1])
            if len(album.pictures) < pictures.MOST:
                pictures.load(label, data)
        except ValueError:
            return found[0]  # it may be anything, so it is left to be read
        album.add(label, data)
        return label

    text = _DATA.sub(lifted, text)
    embedded = dict.fromkeys(_embedded(_CODE.sub("", text)))
    targets = list(dict.fromkeys([*embedded, *_NAMED.findall(text)]))
    if len(targets) > _MOST_NAMES:
        album.omitted.append(f"images past the first {_MOST_NAMES} names")
    found = {target: _find(project, name, target) for target in targets[:_MOST_NAMES]}
    allowed, done = readable.shared(project, filter(None, found.values())), set()
    for target, path in found.items():
        if path in allowed:
            if allowed[path] not in done:
                done.add(allowed[path])
                _add(album, project, path)
        elif path:
            album.omitted.append(f"{target} (secret, ignored by git, or outside the project)")
        elif target in embedded:  # one that is only named may be yet to be made
            why = "on the web" if re.match(r"(\w+:)?//", target) else "not in the project"
            album.omitted.append(f"{clip(target.partition('?')[0], 120)} ({why})")
    return Extract(text, tuple(album.pictures), tuple(album.omitted))


def _embedded(text: str) -> list[str]:
    targets = [found[found.lastindex or 0].strip() for found in _EMBEDDED.finditer(text)]
    defined = {label.lower(): target for label, target in _DEFINITION.findall(text)}
    targets += (defined.get((ref or alt).lower(), "") for alt, ref in _REFERENCE.findall(text))
    return [target for target in targets if target and not target.startswith("embedded-image-")]


def _find(project: Project, plan: str, target: str) -> str:
    """Its path from the root, if it is beside the plan or at the root. Nothing else is tried."""
    wanted = unquote(re.split(r"[?#]", target)[0]).replace("\\", "/")
    beside = posixpath.join(posixpath.dirname(plan), wanted)
    if "\0" in wanted or holds_home(project.root):
        return ""  # nor may seats read a home folder
    for path in map(project.name, (beside, wanted.lstrip("/"))):
        if not posixpath.isabs(path) and os.path.isfile(project.root / path):  # noqa: PTH113
            return path
    return ""


def _add(album: pictures.Album, project: Project, path: str) -> None:
    try:
        album.add(path, read_capped(project.root / path))
    except OSError as error:
        album.omitted.append(f"{path} ({error.strerror})")
