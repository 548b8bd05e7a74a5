"""A private copy of the project at a revision, for seats to read.

It is a repository of its own that borrows the project's objects. So nothing is written to the
project, and none of the project's hooks, filters or drivers is even defined where git runs.
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from loyal_critic import state_folder
from loyal_critic.checkouts import is_repository
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.revision import Revision
from loyal_critic.core.value import Frozen
from loyal_critic.intake.git import Git, terminated
from loyal_critic.intake.project import Project

KEPT_DAYS = 7  # of a download that no run has used

# Files that tell a client, a search or git what to read, skip or obey.
_STEERING = re.compile(
    r"(?:^|/)(?:\.(?:claude|codex|loyal-critic)(?:/|$)"
    r"|(?:\.git(?:attributes|ignore)|\.(?:rg)?ignore|\.mcp\.json|(?:CLAUDE|AGENTS)(?:\.\w+)?\.md)$)",
    re.IGNORECASE,
)
_AS_STORED = "* -text -ident -filter -working-tree-encoding\n"


class Copy(Frozen):
    project: Project
    revision: Revision
    tree: str  # of the revision itself, which has files that the copy leaves out


def new_folder() -> str:
    return str(state_folder.home().resolve() / "copies" / os.urandom(6).hex())


@contextmanager
def opened(own: Project, revision: Revision) -> Iterator[Copy]:
    """The copy exists only within the block. What a killed process left goes with the next one."""
    folder = Path(revision.folder)
    with ExitStack() as stack:
        try:
            state_folder.make(folder.parent)
            _remove_unused(folder.parent)
            stack.callback(_remove_unused, folder.parent)
            stack.enter_context(_lock(folder))
            shutil.rmtree(folder, ignore_errors=True)
            tree = _lay_out(own, revision, folder)
        except OSError as error:
            raise NoVerdict(
                f"Cannot copy the project to {folder.parent}: {error.strerror}. Put that right, or"
                " set LOYAL_CRITIC_HOME to another folder."
            ) from None
        yield Copy(own.copied_to(folder), revision, tree)


def _lay_out(own: Project, revision: Revision, folder: Path) -> str:
    git = _repository(folder, revision)
    if is_repository(own.root):
        _borrow(git, own.root / Git(own.root).ask("rev-parse", "--git-path", "objects"))
    if revision.pull and not _has(git, revision):
        _borrow(git, _download(revision, folder.parent.parent / "downloads"))
    try:
        git.run("read-tree", revision.head)
        git.run("update-index", "--index-info", stdin=terminated(revision.staged, "\n"))
        tree = git.ask("write-tree", "--missing-ok")
        git.run("update-index", "-z", "--index-info", stdin=_amendments(own, git, revision, tree))
        attributes = folder / ".git/info/attributes"
        attributes.write_text(_AS_STORED, "utf-8")
        git.run("checkout-index", "--all", "--force", "--index")
        attributes.unlink()
    except BadInput as error:
        raise BadInput(
            f"The files of {revision.head[:7]} cannot be laid out. A partial clone gets them when"
            f" that commit is checked out once. {str(error).splitlines()[0]}"
        ) from None
    return tree


def _amendments(own: Project, git: Git, revision: Revision, tree: str) -> bytes:
    """Denied files are left out, and steering files are as the base has them."""
    removals = [
        f"0 {'0' * len(tree)}\t{path}"
        for path in git.files_at(tree)
        if _STEERING.search(path) or own.denies(path)
    ]
    restored = [
        f"{stored.mode} {stored.id}\t{path}"
        for path, stored in git.files_at(revision.base).items()
        if _STEERING.search(path) and not own.denies(path)
    ]
    return terminated(removals + restored)


def _repository(folder: Path, revision: Revision) -> Git:
    """Written by hand, since `git init` would bring in the user's templates and their hooks."""
    for name in ("objects/info", "refs", "info"):
        (folder / ".git" / name).mkdir(parents=True, exist_ok=True)
    (folder / ".git/HEAD").write_text("ref: refs/heads/copy\n", "utf-8")
    (folder / ".git/config").write_text(
        "[core]\nrepositoryFormatVersion = 1\nsparseCheckout = false\n[gc]\nautoDetach = false\n"
        f"[extensions]\nobjectFormat = {'sha256' if len(revision.head) == 64 else 'sha1'}\n",
        "utf-8",
    )
    return Git(folder)


def _borrow(git: Git, objects: Path) -> None:
    with (git.root / ".git/objects/info/alternates").open("ab") as file:
        file.write(os.fsencode(objects) + b"\n")


def _has(git: Git, revision: Revision) -> bool:
    """Every file too, which a partial clone may lack."""
    trees = (f"{commit}^{{tree}}" for commit in (revision.base, revision.head))
    try:
        git.run("rev-list", "--objects", "--quiet", *trees, "--")
    except BadInput:
        return False
    return True


def _download(revision: Revision, downloads: Path) -> Path:
    """A pull request's two commits, without history. They are kept, so a later push comes fast."""
    url = revision.pull.rpartition("/pull/")[0] + ".git"
    folder = downloads / hashlib.sha256(url.encode()).hexdigest()[:12]
    downloads.mkdir(mode=0o700, exist_ok=True)
    with _lock(folder):
        git = _repository(folder, revision)
        os.utime(folder)
        if not _has(git, revision):
            git.fetch(url, f"+{revision.base}:refs/heads/base", f"+{revision.head}:refs/heads/head")
    return folder / ".git/objects"


def _remove_unused(copies: Path) -> None:
    oldest = time.time() - KEPT_DAYS * 86_400
    with suppress(OSError):
        downloads = copies.parent.glob("downloads/*/")
        for folder in (*copies.glob("*/"), *(f for f in downloads if f.stat().st_mtime < oldest)):
            if re.fullmatch(r"[0-9a-f]{12}", folder.name):
                with suppress(Timeout), _lock(folder).acquire(timeout=0):
                    shutil.rmtree(folder, ignore_errors=True)
                    folder.with_suffix(".lock").unlink(missing_ok=True)


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), mode=0o600, thread_local=False)
