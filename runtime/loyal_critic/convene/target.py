"""Which work a review is of, when it is not the checkout: from a name, or from the user's words.

Words that name other work must never be taken as a question, or the checkout would be judged in
that work's place.
"""

import re
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from loyal_critic import formats
from loyal_critic.checkouts import is_repository
from loyal_critic.convene.request import Request
from loyal_critic.core.errors import BadInput
from loyal_critic.core.revision import Revision
from loyal_critic.github import pulls
from loyal_critic.intake import Project
from loyal_critic.intake.git import Git
from loyal_critic.intake.repository import copies, history, revisions
from loyal_critic.intake.repository.revisions import Target
from loyal_critic.intake.text import encodable, tidy

_SPOKEN = r"\b(?:PR|pull[ -]request) ?[#-]?(\d+)\b"
_REMOTE = re.compile(
    r"\S{0,200}/(?:pulls?|pull-?requests?|merge_requests)/\d\S*|\S{0,200}/(?:commits?|compare)/\S+"
    rf"|{_SPOKEN}|\b(?:MR|merge[ -]request) ?[#!-]?\d+\b|^!\d+$",
    re.IGNORECASE,
)
_RANGE = re.compile(r"[\w@][^\s.]*(?:\.[^\s.]+)*\.\.\.?[\w@]\S*|[\w@][\w/~^-]*\.\.|\.\.\w\S*")
_NAME = re.compile(r"[\w-]+(/[\w.-]+)+|(?=.*\d)[0-9a-f]{7,64}|HEAD[~^]\S*")
_FILLER = "please can you review check the this current my our on in changes branch commit"
_LONGEST = 2_000  # characters: a longer question is a text of its own, whatever it mentions


def understood(request: Request, project: Project) -> Request:
    """The request, with a question that is only a target's name moved to where it belongs."""
    if request.target and _is_only(request.question, request.target):
        return replace(request, question="")
    named = any((request.files, request.passages, request.from_run, request.target, request.staged))
    format = formats.named(request.format)
    if named or format.stances or format.interviews or len(request.question) > _LONGEST:
        return request
    words = [_bare(word) for word in request.question.split()]
    rest = " ".join(word for word in words if word.lower() not in _FILLER.split())
    targeted = request.diff or bool(request.base)
    if name := _name(words, rest, project, targeted=targeted):
        if format.takes_branch:
            return replace(request, question="", target=name)
        if is_name(name, project):
            raise BadInput(f"{name} names a change, not a question. Give it to `review`.")
    if not targeted and (remote := _REMOTE.search(" ".join(words))):
        name = remote[1] or remote[0]
        if not pulls.is_name(name):
            raise _elsewhere(name)
        if not format.takes_branch:
            raise BadInput(f"Only `review` fetches a pull request. Give it --target {name}.")
        raise _ambiguous(name)
    if not targeted and format.takes_branch and (name := _mentioned(words, project)):
        raise _ambiguous(name)
    return request


def find(request: Request, project: Project) -> Target | None:
    name = encodable(request.target or "").strip()
    if [bool(name), request.staged, request.diff].count(True) > 1 or (
        request.staged and request.base
    ):
        raise BadInput("That names two changes. Give one: a target, --staged or --diff.")
    if (request.comment or request.head) and not pulls.is_name(name):
        option = "--comment" if request.comment else "--head"
        raise BadInput(f"{option} needs a pull request. Give its number or address.")
    if request.staged:
        return _placed(revisions.staged(project))
    if not pulls.is_name(name):
        return _placed(revisions.named(project, name, request.base)) if name else None
    if request.base:
        raise BadInput("A pull request has its own base. Leave out --base.")
    if name.isdigit() and (other := _as_revision(project, name)):
        raise BadInput(
            f"{name} could be a pull request or a revision. Say '#{name}' for the one, or"
            f" {other} for the other."
        )
    found = _pull(name, project)
    if not found.revision.head.startswith(request.head or ""):
        raise BadInput(f"The pull request is now at {found.revision.head}, not at {request.head}.")
    return _placed(found)


def latest_copy(root: str, was: Revision) -> AbstractContextManager[copies.Copy]:
    project = Project.at(Path(root))
    return copies.opened(project, _latest(was, project))


def _latest(was: Revision, project: Project) -> Revision:
    """The same work as it is now. One commit, or a range that ends at one, has no later state."""
    if was.pull:
        return _placed(_pull(was.pull, project)).revision
    now = was
    if was.staged:
        now = revisions.staged(project, was.base).revision
        if now.branch != was.branch:
            raise BadInput(
                f"The run judged work staged on {was.branch}. Switch to it, then try again."
            )
    elif was.branch:
        now = replace(was, head=history.commit(Git(project.root), was.branch) or was.head)
    return replace(now, folder=copies.new_folder())


def is_range(word: str) -> bool:
    return len(word) <= _LONGEST and "/.." not in word and _RANGE.fullmatch(word) is not None


def is_name(word: str, project: Project) -> bool:
    """Whether this word, taken alone, is a change that can be reviewed."""
    return pulls.is_name(word) or is_range(word) or _is_revision(project, word)


def file_or_revision(name: str) -> BadInput:
    if Path(name).is_dir():
        return BadInput(f"{name} is both a folder and a change. Name its files, or add --target.")
    return BadInput(f"{name} is both a path and a change. Put --file or --target before it.")


def _is_only(question: str, name: str) -> bool:
    words = map(_bare, re.sub(_SPOKEN, r"\1", question[:_LONGEST], flags=re.IGNORECASE).split())
    rest = [word.removeprefix("#") for word in words if word.lower() not in _FILLER.split()]
    return rest == [name.removeprefix("#")]


def _name(words: list[str], rest: str, project: Project, *, targeted: bool) -> str:
    if spoken := re.fullmatch(_SPOKEN, rest, re.IGNORECASE):
        return f"#{spoken[1]}"
    if rest.lower() in ("last", "latest") and "commit" in words:
        return "HEAD"
    if not rest or " " in rest:
        return ""
    is_file = not targeted and project.read(rest) is not None
    if not is_name(rest, project):
        if is_file:
            raise BadInput(f"{rest} is a file, not a question. Name it with --file.")
        if _REMOTE.fullmatch(rest):
            raise _elsewhere(rest)
        is_alone = len(words) == 1 and re.fullmatch(r"\w+([-_.]\w+)+", rest, re.ASCII)
        is_called = not {"branch", "commit"}.isdisjoint(map(str.lower, words))
        return rest if not targeted and (_NAME.fullmatch(rest) or is_alone or is_called) else ""
    if is_file:
        raise file_or_revision(rest)
    spoken_of = {word.lower() for word in words if word != rest}
    if rest.isalpha() and spoken_of - {"please", "review"} and not spoken_of & {"branch", "commit"}:
        raise _ambiguous(rest)  # "check the locking", with a branch of that name
    return rest


def _mentioned(words: list[str], project: Project) -> str:
    """Other work that a sentence may be about. The checkout's own branch and base are not that."""
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        is_first = before.lower() in ("", "review")
        is_called = not {"branch", "commit"}.isdisjoint((before.lower(), after.lower()))
        if pulls.is_name(word) and (is_first or not word.isdigit()):
            return word
        if is_range(word) and _is_span(project, word):
            return word
        looks_it = is_first or is_called or _NAME.fullmatch(word) or "-" in word
        if looks_it and _is_revision(project, word):
            ours = (history.current_branch(Git(project.root)), *history.USUAL_DEFAULTS)
            if word not in ours and word.partition("/")[2] not in ours:
                return word
    return ""


def _pull(name: str, project: Project) -> Target:
    pull = pulls.read(name, project.root)
    address = pull.address
    return Target(
        Revision(pull.base, pull.head, pull=address.url),
        f"pull request {address.number} of {address.repository} at {pull.head[:7]}",
        f"pull:{address.url}",
        tidy(f"{pull.title}\n\n{pull.description}").strip(),
    )


def _placed(target: Target) -> Target:
    return replace(target, revision=replace(target.revision, folder=copies.new_folder()))


def _bare(word: str) -> str:
    word = word.strip("`'\"<>,?")
    return word if word.endswith("..") else word.removesuffix(".").rstrip("`'\"")


def _branches(project: Project, word: str) -> list[str]:
    return revisions.branches(Git(project.root), word) if is_repository(project.root) else []


def _is_revision(project: Project, word: str) -> bool:
    if " " in word or not is_repository(project.root):
        return False
    return bool(_branches(project, word) or history.commit(Git(project.root), word))


def _as_revision(project: Project, number: str) -> str:
    """How to name the branch or commit that this number also is. A short one is no hash."""
    if _branches(project, number):
        return f"heads/{number}"
    return f"{number}~0" if len(number) > 6 and _is_revision(project, number) else ""


def _is_span(project: Project, word: str) -> bool:
    return all(_is_revision(project, end) for end in re.split(r"\.\.\.?", word))


def _ambiguous(name: str) -> BadInput:
    return BadInput(
        f"{name} could be the work to review, or part of a question about this checkout. Keep your"
        f" words, and add --target {name.removeprefix('#')} for the one, or --diff or --base REV"
        " for the other."
    )


def _elsewhere(name: str) -> BadInput:
    return BadInput(
        f"{name} is not a pull request on GitHub, so it is not fetched. Fetch it with git and give"
        " its branch or commit, or pipe its diff to `loyal-critic review --file -`."
    )
