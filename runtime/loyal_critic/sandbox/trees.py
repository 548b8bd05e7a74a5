"""The files of the project before a change and after it, less those that nobody may read.

Unchanged files come from git's objects and changed ones from the matter, so a proof is about the
work that was judged, even if the user has gone on editing.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from loyal_critic.checkouts import is_repository
from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.sources import file_of
from loyal_critic.intake import Project, readable
from loyal_critic.intake.git import Git, records, scratch
from loyal_critic.intake.kinds import GITLINK, LINK
from loyal_critic.intake.repository import history, worktree
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.text import decode_source
from loyal_critic.sandbox.jobs import MB, Unavailable

PLAIN, PROGRAM = "100644", "100755"
LARGEST = 2048 * MB
_BATCH = 32 * MB
_NO_NAMES = frozenset(["", ".", ".."])
_INSTALLED = ("node_modules", "__pycache__", ".git")


class Blob(NamedTuple):
    repository: Path
    id: str
    size: int


class File(NamedTuple):
    content: bytes | Blob
    mode: str = PLAIN


Tree = dict[str, File]


def versions(project: Project, matter: Matter) -> tuple[Tree | None, Tree]:
    """Before and after. Only a change has a before."""
    # Where a staged or committed version differs from the file on disk, that on disk runs.
    changes = [e for e in matter.exhibits if e.kind == "change" and file_of(e.name) == e.name]
    patches = [exhibit for exhibit in changes if exhibit.unapplied]
    before: Tree | None = None
    if matter.base and len(patches) < len(changes):
        before = _revision(project, project.root, matter.base)
        after = dict(before)
        _from_disk(project, after, [item.name for item in matter.listed])
    else:
        after = _as_it_stands(project)
    for exhibit in matter.exhibits:
        if exhibit.kind == "file" or (exhibit in changes and not exhibit.unapplied):
            _as_judged(project, after, exhibit)
    if patches:
        unpatched, after = _around(project, after, patches)
        before = before or unpatched
    return before, after


def _as_it_stands(project: Project) -> Tree:
    if not is_repository(project.root):
        tree: Tree = {}
        _from_disk(project, tree, _walk(project.root))
        return tree
    git = Git(project.root)
    head = history.head(git)
    tree = _revision(project, project.root, head)
    _from_disk(project, tree, [entry.path for entry in worktree.changed(git, head)[0]])
    return tree


def contents(files: Mapping[str, File]) -> Iterator[tuple[str, bytes]]:
    """Each file's bytes. Git is asked for many at once."""
    batch: dict[str, Blob] = {}
    size, repository = 0, None
    for name, (content, _) in files.items():
        if isinstance(content, bytes):
            yield name, content
            continue
        if size > _BATCH or content.repository is not repository:
            yield from _read(batch)
            batch, size, repository = {}, 0, content.repository
        batch[name] = content
        size += content.size
    yield from _read(batch)


def _read(blobs: Mapping[str, Blob]) -> Iterator[tuple[str, bytes]]:
    if not blobs:
        return
    asked = "".join(f"{blob.id}\n" for blob in blobs.values()).encode()
    git = Git(next(iter(blobs.values())).repository)
    data, at = git.run("cat-file", "--batch", "--buffer", stdin=asked), 0
    for name, blob in blobs.items():
        start = data.index(b"\n", at) + 1
        at = start + blob.size + 1
        yield name, data[start : at - 1]


def _revision(project: Project, root: Path, revision: str) -> Tree:
    """A file behind a filter comes as git stores it: a pointer, scrubbed or encrypted."""
    tree: Tree = {}
    prefix = "" if root == project.root else f"{root.relative_to(project.root).as_posix()}/"
    total = 0
    listing = Git(root).run("ls-tree", "-r", "-l", "-z", revision)
    details = {prefix + path: words for words, path in records(listing)}
    for name in _copied(project, details):
        mode, _, id, size = details[name]
        if mode == GITLINK and is_repository(module := project.root / name):
            if module.resolve() == module:
                tree |= _revision(project, module, "HEAD")
        elif size.isdigit():  # a partial clone lacks some
            tree[name] = File(Blob(root, id, int(size)), mode)
            total += int(size)
    _refuse_past(total)
    return tree


def _copied(project: Project, names: Iterable[str]) -> list[str]:
    """A tree that was made by hand can hold any name."""
    return project.lets_through(n for n in names if _NO_NAMES.isdisjoint(n.split("/")))


def _refuse_past(size: int) -> None:
    if size > LARGEST:
        raise Unavailable(f"The project has over {LARGEST // MB} MB of files, too much to copy.")


def _from_disk(project: Project, tree: Tree, names: Iterable[str]) -> None:
    names = _copied(project, names)
    shared = readable.shared(project, names)
    _refuse_past(sum(real.stat().st_size for real in shared.values()))
    for name in names:
        path = project.root / name
        if path.is_symlink():
            tree[name] = File(os.fsencode(path.readlink()), LINK)
        elif name in shared:
            tree[name] = File(path.read_bytes(), PROGRAM if os.access(path, os.X_OK) else PLAIN)
        elif not path.is_file():
            tree.pop(name, None)


def _walk(root: Path) -> Iterator[str]:
    for folder, inner, files in os.walk(root):
        inner[:] = [
            name
            for name in inner
            if name not in _INSTALLED and not Path(folder, name, "pyvenv.cfg").exists()
        ]
        yield from (Path(folder, name).relative_to(root).as_posix() for name in files)


def _header(exhibit: Exhibit, pattern: str) -> str:
    found = re.search(f"^{pattern}", exhibit.patch.partition("\n@@ ")[0], re.M)
    return found[found.lastindex or 0] if found else ""


def _as_judged(project: Project, tree: Tree, exhibit: Exhibit) -> None:
    name, earlier = exhibit.name, tree.pop(exhibit.old_name or exhibit.name, None)
    if _header(exhibit, "deleted file mode") or not _copied(project, [name]):
        return
    disk: Tree = {}
    _from_disk(project, disk, [name])
    data = b"".join(data for _, data in contents(disk))
    text = decode_source(data)
    # The file's own bytes keep its encoding and line ends. A document's text is only an extract.
    if disk and (text is None or mask(text, name) == exhibit.text or exhibit.origin):
        tree[name] = disk[name]
    else:
        mode = _header(exhibit, r"new (?:file )?mode (\d+)") or (earlier.mode if earlier else PLAIN)
        tree[name] = File(exhibit.text.encode(), mode)


def _around(project: Project, tree: Tree, patches: list[Exhibit]) -> tuple[Tree, Tree]:
    """A patch may be still to apply, or in the files already."""
    if (patched := _patched(project, tree, patches)) is not None:
        return tree, patched
    if (unpatched := _patched(project, tree, patches[::-1], "--reverse")) is not None:
        return unpatched, tree
    raise Unavailable("The patch does not apply to the project's files, so it cannot be run.")


def _patched(project: Project, tree: Tree, patches: list[Exhibit], *options: str) -> Tree | None:
    names = {name for e in patches for name in (e.name, e.old_name) if name in tree}
    with scratch() as folder:
        for name, data in contents({name: tree[name] for name in names}):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(masked(name, data))  # as the patch is
            (folder / name).chmod(0o755 if tree[name].mode == PROGRAM else 0o644)
        try:
            for exhibit in patches:
                if _copied(project, [exhibit.name]):
                    patch = exhibit.patch.rstrip("\n").encode() + b"\n"
                    Git(folder).run("apply", "--ignore-whitespace", *options, stdin=patch)
        except BadInput:
            return None
        result = {name: file for name, file in tree.items() if name not in names}
        _from_disk(Project.at(folder), result, _walk(folder))
    return {name: result[name] for name in _copied(project, result)}


def masked(name: str, data: bytes) -> bytes:
    """The same bytes, unless they are a text that holds a secret."""
    text = decode_source(data) or ""
    safe = mask(text, name)
    return data if safe == text else safe.encode()
