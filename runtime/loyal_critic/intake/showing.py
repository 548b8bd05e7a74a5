"""A change or a document as seats get it: masked, and with notes on what no line shows."""

import re
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType

from loyal_critic.core.documents import Origin, Picture
from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit, Listed
from loyal_critic.core.value import Frozen
from loyal_critic.intake import differ, kinds
from loyal_critic.intake.project import Project
from loyal_critic.intake.secrets.file_names import is_secret_name
from loyal_critic.intake.secrets.masking import mask

_HEADER = re.compile(r"(@@ -(\d+)\S* \+(\d+)\S* @@) ?(.*)")
_NAMES = r"[ \t>]*+(?:---|\*\*\*) ([^\t\n]*+).*\n[ \t>]*+(?:\+\+\+|---) ([^\t\n]*+).*\n"
_PASTED = re.compile(rf"^{_NAMES}((?:(?!{_NAMES})(?:[-+ \t>!@*\\].*\n?|\n))*+)", re.M)
_HEADING_BYTES = 76  # git cuts a longer one, and a secret that is cut short may not be recognised
_BYTE = re.compile("‹[0-9a-f]{2}›")
_EXTRACTED = {
    "pdf": "this is the text that code extracted from a PDF",
    "word": "this is the text that code extracted from a Word file",
    "notebook": "these are a notebook's cells, without their outputs",
}
_PLOT = re.compile(r'^( *"image/\w+": ")[A-Za-z0-9+/]{80,}+=*(?:\\n)?(?=")', re.M)  # in raw JSON
_PLAIN = "UTF-8, LF line ends"


class Side(Frozen):
    """A file before or after a change."""

    name: str
    mode: str
    text: str
    form: str = ""  # how it is saved, if not plainly
    unread: str = ""  # why the text only stands in for its content
    origin: Origin | None = None  # of a document, which also has these two
    pictures: tuple[Picture, ...] = ()
    omitted: tuple[str, ...] = ()


def show(
    project: Project,
    old: Side | None,
    new: Side | None,
    hunks: str,
    known: Mapping[str, str] = MappingProxyType({}),
    aliases: Iterable[str] = (),
) -> Exhibit | Listed:
    """`known` has masks for lines of other files, and `aliases` names that this one once had."""
    sides = [side for side in (old, new) if side]
    name, names = sides[-1].name, {*aliases, *(side.name for side in sides)}
    before, after = old.text if old else "", new.text if new else ""
    if any(map(project.denies, names)):
        if new:
            return Listed(name, kinds.DENIED)
        before = hunks = ""  # that it is deleted is all there is to judge
    elif new and new.unread and hunks:
        return Listed(name, new.unread)
    omitted = new.omitted if new else ()
    if name.endswith(".ipynb") and not sides[-1].origin and _PLOT.search(before + after):
        before, after = (_PLOT.sub(r"\1[image]", text) for text in (before, after))
        omitted += ("its images",)
    secret = min(filter(is_secret_name, names), default=name)
    was, now = (_masked(text, secret, known) for text in (before, after))
    hunks = "\n".join(_masked_hunks(hunks, before, was, now, secret))
    patch = differ.unified(
        old.name if old else None,
        new.name if new else None,
        hunks,
        old.mode if old else "",
        new.mode if new else "",
    )
    origin = sides[-1].origin
    known_pictures = {picture.data for picture in old.pictures} if old else set()
    pictures = [p for p in new.pictures if p.data not in known_pictures] if new else []
    if pictures and is_secret_name(secret):
        pictures, omitted = [], (*omitted, "its images, since it is a secret file")
    return Exhibit(
        name=name,
        kind="change",
        text=now,
        old_name=old.name if old and old.name != name else "",
        old_text=was,
        patch="".join(f"note: {note}\n" for note in _notes(old, new, hunks)) + patch,
        origin=origin,
        pictures=tuple(pictures),
        omitted=omitted,
        bulk=not origin and kinds.is_bulk(name, patch),
    )


def show_text(project: Project, text: str, name: str = "") -> str:
    """A document, masked. A diff that is pasted into it is masked as its own file would be."""

    def pasted(found: re.Match[str]) -> str:
        given = [path.strip('" \r') for path in found.group(1, 2)]
        paths = [*given, *(path.partition("/")[2] for path in given if "/" in path)]
        if path := next(filter(project.denies, set(paths) - {"/dev/null", "dev/null"}), ""):
            raise BadInput(
                f"The text holds a diff of {path}, which a deny rule covers. Take it out."
            )
        if not (secret := next(filter(is_secret_name, paths), "")):
            return found[0]
        body = re.sub(r"^([ \t>]*@@ [^@\n]*@@).*", r"\1", found[3], flags=re.M)
        margins, lines = zip(*re.findall(r"^([ \t>]*)(.*)", body, re.M), strict=True)
        masked = map(str.__add__, margins, mask("\n".join(lines), secret).split("\n"))
        return text[found.start() : found.start(3)] + "\n".join(masked)

    return mask(_PASTED.sub(pasted, text), name)


def _masked(text: str, name: str, known: Mapping[str, str]) -> str:
    lines = zip(text.split("\n"), mask(text, name).split("\n"), strict=True)
    return "\n".join(known.get(line, masked) for line, masked in lines)


def _masked_hunks(hunks: str, before: str, was: str, now: str, name: str) -> Iterator[str]:
    """The hunks with each line in its masked form, which only the whole file can tell."""
    true, old, new = before.split("\n"), was.split("\n"), now.split("\n")
    lines = hunks.split("\n")
    headings = [found[4] for found in map(_HEADER.match, lines) if found]
    safe = set(mask("\n".join(headings), name).split("\n"))
    safe -= {line.rstrip() for line, masked in zip(true, old, strict=True) if line != masked}
    left = right = 0
    for line in lines:
        if header := _HEADER.match(line):
            left, right, heading = max(int(header[2]) - 1, 0), max(int(header[3]) - 1, 0), header[4]
            is_kept = heading in safe and len(heading.encode()) <= _HEADING_BYTES
            yield line if is_kept else header[1]
        elif line.startswith("+"):
            yield "+" + new[right]
            right += 1
        elif line.startswith("-"):
            yield "-" + old[left]
            left += 1
        elif line.startswith(" "):
            yield " " + (new[right] if old[left] == true[left] else old[left])
            left, right = left + 1, right + 1
        else:
            yield line


def _notes(old: Side | None, new: Side | None, hunks: str) -> Iterator[str]:
    if old and new and old.form != new.form and not old.unread:
        yield f"the file was saved with {old.form or _PLAIN}, and now with {new.form or _PLAIN}"
    elif new and new.form and (old is None or old.unread):
        yield f"the file is saved with {new.form}"
    if (latest := new or old) and latest.origin:
        yield _EXTRACTED[latest.origin]
    if new and new.mode == kinds.LINK:
        yield "the file is a symbolic link, and its text is the path that it leads to"
    if _BYTE.search(hunks):
        yield "‹xx› is one byte, in hexadecimal; ‹0d› is a carriage return, ‹0a› a bare line feed"
