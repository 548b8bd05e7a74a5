"""A branch, a range, one commit or the index, as a base and a head. Nothing is checked out."""

import os
import re

from loyal_critic.checkouts import is_repository
from loyal_critic.core.errors import BadInput
from loyal_critic.core.revision import Revision
from loyal_critic.core.value import Frozen
from loyal_critic.intake.git import Git
from loyal_critic.intake.project import Project
from loyal_critic.intake.repository import history, states
from loyal_critic.intake.text import encodable

_RANGE = re.compile(r"(.*?)\.\.\.?(.*)")


class Target(Frozen):
    revision: Revision
    label: str  # for people
    identity: str  # equal in two runs on the same work
    intent: str = ""


def named(project: Project, name: str, base: str | None = None) -> Target:
    """A branch is taken since it left `base` or the default branch, and a commit by itself."""
    if not is_repository(project.root):
        raise BadInput(f"This folder is not in a git repository, so it has no {name}.")
    git = Git(project.root)
    if ends := _RANGE.fullmatch(name):
        if base:
            raise BadInput(f"{name} has a start already. Leave out --base.")
        base, name = ends[1] or "HEAD", ends[2] or "HEAD"
    head, branch = _tip(git, name)
    if base or branch:
        start, since = history.fork(git, head, name, base=base, ref=branch)
        if start == head:
            raise BadInput(
                f"{name} has no commit that {since} lacks. Give a range that has some, as"
                f" EARLIER..{name}, or one commit."
            )
        label = f"{name} at {head[:7]} since {since}"
    else:
        start, label = _parent(git, head), f"commit {head[:7]}"
    return Target(
        Revision(start, head, branch=branch),
        encodable(label),
        f"branch:{_short(branch)}" if branch else "",
        history.messages(git, start, head),
    )


def staged(project: Project, base: str = "") -> Target:
    """What `git commit` would take. `base` is where an earlier look at it began."""
    git = Git(project.root)
    states.refuse_unsettled(project, git, None, diff=True)
    base, branch = base or history.head(git), history.current_branch(git)
    # For `git commit -a` or `git commit FILE`, a hook is given an index other than the usual one.
    index = {name: os.environ[name] for name in ("GIT_INDEX_FILE",) if name in os.environ}
    options = ("--cached", "--no-renames", "--ignore-submodules=none", "--ita-invisible-in-index")
    command = ("-c", "core.quotePath=true", "diff-index", *options, base, "--")
    entries = []
    for line in git.run(*command, env=index).decode().splitlines():
        details, path = line.split("\t", 1)
        _, mode, _, blob, _ = details.split()
        entries.append(f"{mode} {blob}\t{path}")
    return Target(
        Revision(base, base, tuple(entries), branch),
        f"staged work on {branch or 'a detached HEAD'}",
        branch and f"staged:{branch}",
    )


def branches(git: Git, name: str) -> list[str]:
    """The refs that a branch's name may mean: its own, or else each remote's copy."""
    refs = history.branch_refs(git)
    whole = (name, f"refs/{name}", f"refs/heads/{name}", f"refs/remotes/{name}")
    remote = re.compile(rf"refs/remotes/[^/]+/{re.escape(name)}")
    exact = [ref for ref in refs if ref in whole][:1]
    return [] if name == "HEAD" else exact or list(filter(remote.fullmatch, refs))


def _tip(git: Git, name: str) -> tuple[str, str]:
    """The commit that a name means, and its ref if it is a branch."""
    refs = branches(git, name)
    if not refs:
        return history.existing(git, name), ""
    if history.commit(git, tag := f"refs/tags/{name}"):
        refs.append(tag)
    if len({history.commit(git, ref) for ref in refs}) > 1:
        meanings = " or ".join(ref.removeprefix("refs/") for ref in refs)
        raise BadInput(encodable(f"{name} could mean {meanings}. Give one of those."))
    return history.existing(git, refs[0]), refs[0]


def _parent(git: Git, commit: str) -> str:
    """The first one, so that a merge is what it brought to its branch."""
    if parent := history.commit(git, f"{commit}^"):
        return parent
    if b"\nparent " in git.run("cat-file", "commit", commit).partition(b"\n\n")[0]:
        raise BadInput(
            f"This shallow clone lacks the parent of {commit[:7]}. Run `git fetch --deepen 1`."
        )
    return history.empty_tree(git)


def _short(ref: str) -> str:
    return encodable(ref.removeprefix("refs/heads/").removeprefix("refs/remotes/"))
