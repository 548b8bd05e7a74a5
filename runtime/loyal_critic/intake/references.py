"""A question that is really a target. Taken as words, it would get other work judged."""

import re

from loyal_critic.core.errors import BadInput
from loyal_critic.intake import history
from loyal_critic.intake.git import Git
from loyal_critic.intake.project import Project, is_repository

_PULL = re.compile(
    r"\S{0,200}/(?:pulls?|pull-?requests?|merge_requests)/\d\S*|\S{0,200}/(?:commits?|compare)/\S+"
    r"|\b(?:PR|MR|pull[ -]request|merge[ -]request) ?[#!-]?\d+\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?:[\w.-]+/[\w.-]+)?[#!]?\d+")
_RANGE = re.compile(r"[\w@][^\s.]*(?:\.[^\s.]+)*\.\.\.?[\w@]\S*")
_FILLER = frozenset(
    (
        "please",
        "can",
        "you",
        "review",
        "check",
        "the",
        "my",
        "on",
        "in",
        "changes",
        "branch",
        "commit",
    )
)
_LONGEST = 2_000  # characters: a longer question is a text of its own, whatever it mentions


def refuse(question: str, project: Project, *, targeted: bool) -> None:
    """Beside --diff or --base, a question may mention a pull request. It may not be just that."""
    if len(question) > _LONGEST:
        return
    words = [word.strip("`'\"<>,?").removesuffix(".") for word in question.split()]
    rest = " ".join(word for word in words if word.lower() not in _FILLER)
    pull = (_PULL.fullmatch(rest) if targeted else _PULL.search(question)) or _NUMBER.fullmatch(
        rest
    )
    if pull and not _is_revision(project, rest):
        raise BadInput(
            f"{pull[0]} names a pull request or other remote work, which is not fetched. Check it"
            " out and review that with no target, or pipe it in:"
            " `gh pr diff NUMBER | loyal-critic review --file -`."
        )
    if not rest or " " in rest:
        return
    if is_range(rest):
        raise BadInput(
            f"{rest} is a range of commits, not a question. Switch to its end and give its start"
            f" with --base, or pipe it in: `git diff {rest} | loyal-critic review --file -`."
        )
    if not targeted and project.read(rest) is not None:
        raise BadInput(f"{rest} is a file, not a question. Name it with --file.")
    if _is_revision(project, rest) or (not targeted and re.fullmatch(r"[\w-]+(/[\w.-]+)+", rest)):
        raise BadInput(
            f"{rest} names a branch or commit, not a question. To review it, switch to it and give"
            f" no target. To review what came after it, use --base {rest}."
        )


def is_range(word: str) -> bool:
    return len(word) <= _LONGEST and "/.." not in word and _RANGE.fullmatch(word) is not None


def _is_revision(project: Project, word: str) -> bool:
    if " " in word or not is_repository(project.root):
        return False
    git = Git(project.root)
    remote = git.ask("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes").split("\n")
    return word in remote or bool(history.commit(git, word))
