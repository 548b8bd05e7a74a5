"""The work since a base revision, as exhibits."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit, Listed
from loyal_critic.intake import differ, kinds, secrets, worktree
from loyal_critic.intake.git import Git
from loyal_critic.intake.project import Project
from loyal_critic.intake.text import (
    MAX_BYTES,
    Allowance,
    decode_source,
    encodable,
    read_capped,
    tidy,
)
from loyal_critic.intake.worktree import Entry, Version

_NOT_FILES = kinds.BY_MODE | {mode: mode for mode in (worktree.NESTED, worktree.SPECIAL)}


def read_changes(
    project: Project, git: Git, base: str, allowance: Allowance
) -> list[Exhibit | Listed]:
    entries = worktree.changed(git, base)
    allowance.take(files=len(entries))
    if not entries:
        return []
    paths = [entry.path for entry in entries]
    attributes = worktree.attributes(git, base, paths, "linguist-generated", "filter")
    with git.blobs() as blob:
        _refuse_hiding_by_rule(project, entries, blob)
        change = _Change(project, blob, allowance)
        for entry in entries:
            generated = attributes[entry.path, "linguist-generated"] in ("set", "true")
            encrypted = "crypt" in attributes[entry.path, "filter"]  # git-crypt, transcrypt
            change.add(entry, generated=generated, secret=encrypted)
    return sorted(change.items(), key=lambda item: item.name)


def _refuse_hiding_by_rule(
    project: Project, entries: list[Entry], blob: Callable[[str], bytes]
) -> None:
    """A deny rule that comes with the change can be neither obeyed nor ignored safely."""
    for entry in entries:
        file = project.root / entry.path
        is_settings = any(map(file.match, secrets.PROJECT_SETTINGS))
        if not (is_settings and entry.new and entry.new.blob):  # unstaged edits are the user's
            continue
        old = blob(entry.old.blob) if entry.old and entry.old.mode not in _NOT_FILES else b""
        added = set(secrets.rules_in(file, project.root, project.cwd))
        with suppress(BadInput):  # the change may be what mends the file
            added -= set(secrets.rules_in(file, project.root, project.cwd, old))
        before = replace(project, denied=tuple(r for r in project.denied if r not in added))
        for path in (other.path for other in entries):
            if project.withholds(path) and not before.withholds(path):
                raise BadInput(
                    f"This change edits {encodable(path)}, and hides it with a new deny rule in"
                    f" {encodable(entry.path)}. Merge that rule first, or take it out."
                )


class _Change:
    """Sorts changed files into those to compare and those to list."""

    def __init__(self, project: Project, blob: Callable[[str], bytes], allowance: Allowance):
        self._project, self._blob, self._allowance = project, blob, allowance
        self._old: dict[str, str] = {}
        self._new: dict[str, str] = {}
        self._entries: dict[str, Entry] = {}
        self._listed: dict[str, str] = {}

    def add(self, entry: Entry, *, generated: bool, secret: bool) -> None:
        path = entry.path
        self._entries[path] = entry
        if secret or self._project.withholds(path):
            self._withhold(entry)
        elif why := kinds.by_name(path) or ("generated" if generated else None):
            self._listed[path] = why
        else:
            self._read(entry)

    def items(self) -> Iterator[Exhibit | Listed]:
        for source, target, hunks in differ.compare(self._old, self._new):
            paths = [path for path in (source, target) if path]
            if any(self._listed.get(path) == kinds.SECRET for path in paths):
                self._listed |= dict.fromkeys(paths, kinds.SECRET)
            else:
                yield self._exhibit(source, target, hunks)
        for path, why in self._listed.items():
            yield Listed(encodable(path), why)

    def _withhold(self, entry: Entry) -> None:
        self._listed[entry.path] = kinds.SECRET
        # What it held is compared too, to find any name that it was moved to.
        if data := self._content(entry.path, entry.old):
            self._old[entry.path] = decode_source(data) or ""

    def _read(self, entry: Entry) -> None:
        path, versions = entry.path, (entry.old, entry.new)
        modes = [version.mode if version else "" for version in versions]
        for mode in modes:
            if mode in _NOT_FILES:
                self._listed[path] = _NOT_FILES[mode]
        old, new = (self._content(path, version) for version in versions)
        if old == new and (old is None or (modes[0] == modes[1] and len(old) <= MAX_BYTES)):
            return
        # Only a header that was there before counts, or any change could add one.
        if old and kinds.says_generated(old) and (new is None or kinds.says_generated(new)):
            self._listed[path] = "generated"
            return
        before, after = _text(path, old), _text(path, new)
        size = max(len(old or b""), len(new or b""))
        if any(text and secrets.is_private_key(text) for text in (before, after)):
            self._listed[path] = kinds.SECRET
        elif after is None and (new is not None or before is None):
            self._listed.setdefault(path, "binary")
        elif before == after and modes[0] == modes[1] and size <= MAX_BYTES:
            self._listed[path] = "only line ends or encoding changed"
        else:
            self._keep(path, before, after, size)

    def _keep(self, path: str, before: str | None, after: str | None, size: int) -> None:
        self._allowance.take(size=size)
        if before is not None:
            self._old[path] = before
        if after is not None:
            self._new[path] = after
            self._listed.pop(path, None)  # it was a link, and is text now

    def _content(self, path: str, version: Version | None) -> bytes | None:
        if version is None or version.mode in _NOT_FILES:
            return None
        if version.blob:
            return self._blob(version.blob)
        try:
            return read_capped(self._project.root / path)
        except OSError as error:
            raise BadInput(
                f"Cannot read {encodable(path)}: {error.strerror}. Make it readable, or add it to"
                " .gitignore."
            ) from None

    def _exhibit(self, source: str | None, target: str | None, hunks: str) -> Exhibit:
        old = self._entries[source].old if source else None
        new = self._entries[target].new if target else None
        old_name, name = (path and encodable(path) for path in (source, target))
        return Exhibit(
            name=name or old_name or "",
            kind="change",
            text=self._new.get(target or "", ""),
            old_name=old_name if old_name and name and source != target else "",
            old_text=self._old.get(source or "", ""),
            patch=differ.unified(
                old_name, name, hunks, old.mode if old else "", new.mode if new else ""
            ),
        )


def _text(path: str, data: bytes | None) -> str | None:
    if data is None:
        return None
    # What was cut at the limit may end inside a character, so its beginning decides.
    text = decode_source(
        data if len(data) <= MAX_BYTES else data[:65536].rpartition(b"\n")[0] or data
    )
    if text is None and (kinds.is_source(path) or data.startswith(b"#!")):
        return tidy(data.decode(errors="replace"))
    return text
