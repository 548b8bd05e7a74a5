"""The work since a base revision. Each changed file is shown, or listed with a reason."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit, Listed
from loyal_critic.core.value import Frozen
from loyal_critic.intake import differ, kinds
from loyal_critic.intake.documents import changed
from loyal_critic.intake.git import Git
from loyal_critic.intake.project import Project
from loyal_critic.intake.repository import filters, worktree
from loyal_critic.intake.repository.worktree import Entry, Version
from loyal_critic.intake.secrets.file_names import is_secret_name
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.showing import Side, show
from loyal_critic.intake.text import (
    MAX_BYTES,
    Allowance,
    as_saved,
    decode_source,
    encodable,
    read_capped,
)

_HELD = {  # versions that git holds, and that a fix on disk does not mend
    "staged": "this version is staged, so it is what `git commit` takes",
    "committed": "this version is committed, so it is what `git push` sends",
}
_PROGRAMS = (b"#!", b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"PK\3\4")


def read_changes(
    project: Project, base: str, excluded: tuple[str, ...], allowance: Allowance, tree: str = ""
) -> list[Exhibit | Listed]:
    """Up to a stored tree, or with none to the files on disk."""
    git = Git(project.root)
    try:
        entries, staged = (
            (worktree.between(git, base, tree), []) if tree else worktree.changed(git, base)
        )
        committed = [] if tree else worktree.superseded(git, base, entries)
        paths = {entry.path: entry for entry in (*committed, *staged, *entries)}
        left_out = {path for path, entry in paths.items() if _is_excluded(entry, excluded)}
        allowance.take(files=len(paths) - len(left_out))
        if not paths:
            return []
        with git.blobs() as blob:
            reader = _Reader(project, blob, _rules(git, base, list(paths), left_out), allowance)
            items = reader.read(entries)
            held = {"staged": reader.read(staged), "committed": reader.read(committed)}
    except OSError as error:
        raise BadInput(
            f"Cannot read {project.name(os.fsdecode(error.filename or '.'))}: {error.strerror}."
            " Make it readable, or add it to .gitignore."
        ) from None
    on_disk = set(items)
    items += [_as_held(item, how) for how in held for item in held[how] if item not in on_disk]
    return sorted(items, key=lambda item: item.name)


def _is_excluded(entry: Entry, patterns: tuple[str, ...]) -> bool:
    is_folder = entry.new is not None and entry.new.mode == kinds.GITLINK
    return kinds.is_excluded(f"{entry.path}/" if is_folder else entry.path, patterns)


def _as_held(item: Exhibit | Listed, how: str) -> Exhibit | Listed:
    if isinstance(item, Listed):
        return item
    note = f"note: {_HELD[how]}; the file on disk differs"
    return replace(item, name=f"{item.name} ({how})", patch=f"{note}\n{item.patch}")


class _Rule(Frozen):
    """What the base revision says of a path. The change's own attributes have no say."""

    listed: str  # the reason for only listing it, if there is one
    encrypted: bool
    stores_lf: bool  # git turns its line ends into "\n" when it is added


def _rules(git: Git, base: str, paths: list[str], left_out: set[str]) -> dict[str, _Rule]:
    found = git.attributes(paths, "linguist-generated", "filter", "text", "eol", at=base)
    converts = git.ask("config", "core.autocrlf").lower() in ("true", "input", "yes", "on", "1")
    rules = {}
    for path in paths:
        listed = kinds.GENERATED if found[path, "linguist-generated"] in ("set", "true") else ""
        is_text = found[path, "text"] in ("set", "auto") or found[path, "eol"] in ("lf", "crlf")
        rules[path] = _Rule(
            listed=kinds.EXCLUDED if path in left_out else listed,
            encrypted=filters.encrypts(found[path, "filter"]),
            stores_lf=found[path, "text"] != "unset" and (converts or is_text),
        )
    return rules


class _Reader:
    def __init__(
        self,
        project: Project,
        blob: Callable[[str], bytes],
        rules: Mapping[str, _Rule],
        allowance: Allowance,
    ) -> None:
        self._project, self._blob, self._rules, self._allowance = project, blob, rules, allowance

    def read(self, entries: list[Entry]) -> list[Exhibit | Listed]:
        items: list[Exhibit | Listed] = []
        old: dict[str, Side] = {}
        new: dict[str, Side] = {}
        for entry in entries:
            sides = self._sides(entry)
            if isinstance(sides, str):
                items.append(Listed(encodable(entry.path), sides))
            elif sides[0] != sides[1]:
                self._allowance.take(size=max(len(side.text.encode()) for side in sides if side))
                for found, side in zip((old, new), sides, strict=True):
                    if side:
                        found[entry.path] = side
        moved = dict(self._secret_lines(entries))
        was, now = ({path: side.text for path, side in found.items()} for found in (old, new))
        for source, target, hunks in differ.compare(was, now):
            before, after = old.get(source or ""), new.get(target or "")
            items.append(show(self._project, before, after, hunks, moved))
        return items

    def _sides(self, entry: Entry) -> tuple[Side | None, Side | None] | str:
        """The file before and after, or the harmless reason for only listing it."""
        path, rule = entry.path, self._rules[entry.path]
        is_link = entry.new is not None and entry.new.mode == kinds.LINK
        if why := rule.listed or (not is_link and kinds.by_name(path)):
            return why
        before, after = self._content(path, entry.old), self._content(path, entry.new)
        if rule.stores_lf and entry.new and not entry.new.blob and b"\r\n" not in before:
            after = after if b"\0" in after else after.replace(b"\r\n", b"\n")
        old, new = self._side(path, entry.old, before), self._side(path, entry.new, after)
        if old == new:
            return old, new
        # Only a header that was there before counts, or any change could add one.
        if kinds.says_generated(before) and (new is None or kinds.says_generated(after)):
            return kinds.GENERATED
        if entry.untracked and new and new.unread and kinds.is_litter(path):
            return kinds.GENERATED
        if document := changed.sides(old, new, before, after):
            return document
        is_opaque = all(side.unread for side in (old, new) if side)
        is_module = new is not None and new.mode == kinds.GITLINK
        if kinds.is_media(path) and is_opaque and not (is_module or after.startswith(_PROGRAMS)):
            return kinds.MEDIA
        return old, new

    def _side(self, path: str, version: Version | None, data: bytes) -> Side | None:
        if version is None:
            return None
        name, unread = encodable(path), version.unread
        saved = None if unread else as_saved(data)
        if self._rules[path].encrypted:
            unread = kinds.ENCRYPTED
        elif saved and filters.is_pointer(saved.text):
            unread = kinds.LFS
        elif saved:
            if len(data) > MAX_BYTES:  # it was cut short, which must not pass for unchanged
                self._allowance.take(size=len(data))
            return Side(name, version.mode, saved.text, saved.form)
        # A line that is equal only for equal content, so that a mere rename is seen to be one.
        if version.unread or len(data) > MAX_BYTES:
            content = version.blob or f"{name} on disk"
        else:
            content = hashlib.sha256(data).hexdigest()
        unread = unread or kinds.BINARY
        return Side(name, version.mode, f"[{unread}: {content}]\n", unread=unread)

    def _content(self, path: str, version: Version | None) -> bytes:
        if version is None or version.unread:
            return b""
        if version.blob:
            return self._blob(version.blob)
        file = self._project.root / path
        return os.fsencode(file.readlink()) if version.mode == kinds.LINK else read_capped(file)

    def _secret_lines(self, entries: list[Entry]) -> Iterator[tuple[str, str]]:
        """What a secret file held at the base, and its mask, for wherever the change moves it."""
        for entry in entries:
            if entry.old and is_secret_name(entry.path):
                text = decode_source(self._content(entry.path, entry.old)) or ""
                lines = zip(text.split("\n"), mask(text, entry.path).split("\n"), strict=True)
                for line, masked in lines:
                    if line != masked and len(line) > 8:  # a shorter one could be any file's
                        yield line, masked
