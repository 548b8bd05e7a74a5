"""Where a change starts: the current branch, the default branch and their merge base."""

from loyal_critic.core.errors import BadInput
from loyal_critic.core.value import Frozen
from loyal_critic.intake.git import Git
from loyal_critic.intake.text import encodable, tidy

USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_PARENT_KEYS = ("branch.{}.gh-merge-base", "git-town-branch.{}.parent")  # of gh, and of Git Town


class Span(Frozen):
    """From a base revision to the working tree."""

    base: str
    branch: str  # empty when HEAD is detached
    label: str
    intent: str = ""


def head(git: Git) -> str:
    """HEAD's commit, or the empty tree before the first commit."""
    return git.ask("rev-parse", "-q", "--verify", "HEAD") or empty_tree(git)


def empty_tree(git: Git) -> str:
    return git.ask("hash-object", "-t", "tree", "--stdin")


def uncommitted(git: Git) -> Span:
    branch = current_branch(git)
    return Span(head(git), branch, f"uncommitted work on {branch or 'a detached HEAD'}")


def since(git: Git, revision: str) -> Span:
    _need_commits(git)
    return _since(git, revision, [existing(git, revision)])


def fork(git: Git, tip: str, name: str, *, base: str | None, ref: str) -> tuple[str, str]:
    """Where a revision that is not checked out left `base`, or else the default branch, by name."""
    if base:
        return _merge_base(git, tip, name, base, [existing(git, base)]), base
    since, others = _origin(git, ref, branch_refs(git))
    if not others:
        raise BadInput(f"No other branch shows where {name} began. Give a range: EARLIER..{name}")
    return _merge_base(git, tip, name, since, others), since


def since_default_branch(git: Git) -> Span:
    _need_commits(git)
    refs, current = branch_refs(git), f"refs/heads/{current_branch(git)}"
    name, others = _origin(git, current, refs)
    if others:
        return _since(git, name, others)
    if name or (list(refs) == [current] and not _was_fetched(git)):
        return uncommitted(git)
    raise BadInput(
        "This clone does not show which branch is the default. Name it with --base (fetch it"
        " first if the clone is shallow), or use --diff for uncommitted work."
    )


def is_default(git: Git) -> bool:
    """Whether the default branch is checked out."""
    return f"refs/heads/{current_branch(git)}" in _default_branch(branch_refs(git))[1]


def default_tips(git: Git, base: str) -> list[str]:
    """Where the default branch has got to since this revision, in each of its copies."""
    if not (base := commit(git, base)):
        return []
    tips = {commit(git, ref) for ref in _default_branch(branch_refs(git))[1]} - {base}
    return [tip for tip in tips if git.ask("merge-base", base, tip) == base]


def branch_refs(git: Git) -> dict[str, str]:
    """The local and remote branches, each with the ref that it points to if it is symbolic."""
    listing = git.ask("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    return dict(line.partition(" ")[::2] for line in listing.split("\n") if line)


def _origin(git: Git, ref: str, refs: dict[str, str]) -> tuple[str, list[str]]:
    """The name of what a branch is measured from, and the refs that stand for that."""
    name, copies = _default_branch(refs)
    others = [other for other in copies if other != ref]
    if ref in refs and ref not in copies and (parent := _parent(git, ref)) and parent not in copies:
        return parent.removeprefix("refs/heads/"), [parent, *others]
    if others and ref in copies:  # the default branch itself is measured from its other copies
        name = others[0].removeprefix("refs/remotes/")
    return name, others


def _parent(git: Git, ref: str) -> str:
    """The local branch that this one is stacked on, if git was told so and it lacks this work.

    A remote upstream may be this branch's own copy, and a mere ancestor may be its backup. To
    start from either would leave work unread. So would the branch that the reflog says this one
    was made from, which may be an earlier part of the same work.
    """
    name = ref.removeprefix("refs/heads/")
    stated = filter(None, (git.ask("config", key.format(name)) for key in _PARENT_KEYS))
    parents = [f"refs/heads/{parent}" for parent in stated]
    for parent in (*parents, git.ask("for-each-ref", "--format=%(upstream)", ref)):
        if parent.startswith("refs/heads/") and (tip := commit(git, parent)):
            return "" if git.ask("merge-base", ref, tip) == commit(git, ref) else parent
    return ""


def _was_fetched(git: Git) -> bool:
    """Then a lone branch is one of several, as after `git init` and `git fetch` in CI."""
    fetched = git.root / git.ask("rev-parse", "--git-path", "FETCH_HEAD")
    return is_shallow(git) or fetched.exists()


def is_shallow(git: Git) -> bool:
    return git.ask("rev-parse", "--is-shallow-repository") == "true"


def _default_branch(refs: dict[str, str]) -> tuple[str, list[str]]:
    """Its name, and its local and remote copies: any of them may be behind."""
    found = {ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")}
    remotes = sorted(found & {"origin", "upstream"} or found)
    stated = [refs.get(f"refs/remotes/{remote}/HEAD", "") for remote in remotes]
    for name in (*(ref.split("/", 3)[-1] for ref in stated if ref), *USUAL_DEFAULTS):
        copies = [f"refs/heads/{name}", *(f"refs/remotes/{remote}/{name}" for remote in remotes)]
        if copies := [ref for ref in copies if ref in refs]:
            return name, copies
    return "", []


def _since(git: Git, name: str, revisions: list[str]) -> Span:
    base, branch = _merge_base(git, "HEAD", "HEAD", name, revisions), current_branch(git)
    label = f"{branch or 'a detached HEAD'} since {encodable(name)}"
    return Span(base, branch, label, messages(git, base, "HEAD"))


def _merge_base(git: Git, tip: str, name: str, since: str, revisions: list[str]) -> str:
    if base := git.ask("merge-base", tip, *revisions):  # of several, the nearest
        return base
    raise BadInput(
        f"This shallow clone does not reach the point where {name} left {since}. Run"
        " `git fetch --unshallow` (in GitHub Actions: fetch-depth: 0)."
        if is_shallow(git)
        else f"{name} and {since} have no commit in common. Choose another --base."
    )


def messages(git: Git, base: str, tip: str) -> str:
    options = ("--reverse", "--no-merges", "--encoding=UTF-8", "--format=%x00%B%x00")
    log = git.run("rev-list", *options, f"{base}..{tip}", "--").decode(errors="replace")
    return "\n\n".join(tidy(message).strip() for message in log.split("\0")[1::2])


def _need_commits(git: Git) -> None:
    if not git.ask("rev-parse", "-q", "--verify", "HEAD"):
        raise BadInput(
            "There are no commits yet, so there is no branch to review. Name files with --file,"
            " or use --diff to review every file as new."
        )


def current_branch(git: Git) -> str:
    return encodable(git.ask("symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/"))


def existing(git: Git, revision: str) -> str:
    if found := commit(git, revision := encodable(revision)):
        return found
    raise BadInput(
        f"There is no commit or branch {revision!r} in this clone. Check the name, or fetch it"
        " (in GitHub Actions: fetch-depth: 0, and origin/ before a branch's name)."
    )


def commit(git: Git, revision: str) -> str:
    if revision.startswith(("-", "^")) or "\0" in revision:
        return ""
    found = git.run("rev-parse", "-q", "--verify", f"{revision}^{{commit}}", ok=(0, 1, 128))
    name = found.decode(errors="replace").strip()
    return name if name.isalnum() else ""  # a range prints both its ends
