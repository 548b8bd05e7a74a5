"""States of a checkout in which what git shows is not the work that the user means."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from loyal_critic.checkouts import is_repository
from loyal_critic.core.errors import BadInput
from loyal_critic.core.text import some
from loyal_critic.intake.git import Git, records
from loyal_critic.intake.project import Project, holds_home
from loyal_critic.intake.repository import history, worktree
from loyal_critic.intake.text import encodable

_UNDER_WAY = {
    "rebase-apply/applying": "`git am`",
    "rebase-apply": "A rebase",
    "rebase-merge": "A rebase",
    "MERGE_HEAD": "A merge",
    "CHERRY_PICK_HEAD": "A cherry-pick",
    "REVERT_HEAD": "A revert",
    "sequencer": "A cherry-pick or revert",
    "BISECT_LOG": "A bisect",
}


def refuse_unsettled(project: Project, git: Git, base: str | None, *, diff: bool) -> None:
    """Work measured from HEAD is well defined even halfway through a rebase. A branch is not."""
    if not is_repository(project.root) or _is_stray(project, git):
        raise BadInput(
            "This folder is not in a git repository, so it has no changes to review. Name a"
            " file or a patch with --file."
        )
    if unmerged := git.run("ls-files", "-z", "--unmerged"):
        names = dict.fromkeys(encodable(path) for _, path in records(unmerged))
        raise BadInput(f"There are conflicts in {some(names)}. Resolve them, and `git add` them.")
    is_from_head = re.fullmatch(r"(HEAD|@)([~^].*)?", base) if base else diff
    if not is_from_head and (cause := next(_under_way(git), "")):
        raise BadInput(cause)


def refuse_seeming_empty(
    git: Git, start: str, listed: Collection[str], base: str | None, *, diff: bool
) -> None:
    """With nothing to read, exit 0 would pass whatever work the user had in mind."""
    if cause := next(_elsewhere(git, start, listed, base, diff=diff), ""):
        raise BadInput(f"There is no change here to read. {encodable(cause)}")


def _is_stray(project: Project, git: Git) -> bool:
    """A folder that only happens to lie under a home folder which is kept in git."""
    if project.cwd == project.root or not holds_home(project.root):
        return False
    return not git.run("--literal-pathspecs", "ls-files", "--", str(project.cwd))


def _under_way(git: Git) -> Iterator[str]:
    folder = Path(git.ask("rev-parse", "--absolute-git-dir"))
    for marker, what in _UNDER_WAY.items():
        if (folder / marker).exists():
            yield f"{what} is under way, so the branch is not whole. Finish or abort it first."


def _elsewhere(
    git: Git, start: str, listed: Collection[str], base: str | None, *, diff: bool
) -> Iterator[str]:
    yield from _under_way(git)
    head = history.head(git)
    for path in worktree.hidden_edits(git):
        yield (
            f"{path} is edited, but marked assume-unchanged or skip-worktree. Clear the mark with"
            " `git update-index`, or name the file with --file."
        )
    if listed:
        return
    if git.ask("rev-parse", "-q", "--verify", "refs/stash^") == head:
        yield "Work on this commit is stashed. Run `git stash pop`, or pipe in `git stash show -p`."
    if base:
        if start == head != history.commit(git, base):
            yield f"{base} already holds all of HEAD. To review {base}, switch to it."
        return
    if not diff and history.is_shallow(git):
        yield "A shallow clone cannot tell where the branch began. Fetch it all, or give --base."
    if not diff and not history.current_branch(git):
        yield "HEAD is detached at a commit of the default branch. To review it: --base HEAD~"
    for folder, commit in worktree.other_worktrees(git).items():
        is_ahead = commit.strip("0") and git.ask("merge-base", "HEAD", commit) != commit
        if (is_ahead and not diff) or worktree.is_dirty(folder):
            yield f"The worktree {folder} has work of its own. If you mean that, start there."
