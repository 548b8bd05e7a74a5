"""Everything that was asked for, put together as one matter."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, BinaryIO, Literal

from loyal_critic.checkouts import is_repository
from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit, Listed, Matter
from loyal_critic.core.text import count, some
from loyal_critic.intake import kinds, patch
from loyal_critic.intake.changes import read_changes
from loyal_critic.intake.documents import named
from loyal_critic.intake.files import STDIN, as_document, as_text, locate, read_bytes, read_stdin
from loyal_critic.intake.git import Git
from loyal_critic.intake.project import Project, holds_home
from loyal_critic.intake.repository import history, states
from loyal_critic.intake.rules import house_rules
from loyal_critic.intake.showing import show_text
from loyal_critic.intake.text import Allowance, decode, encodable

if TYPE_CHECKING:
    from loyal_critic.intake.repository.copies import Copy
    from loyal_critic.intake.repository.revisions import Target

_NAMED = 4  # things in a sentence, before "and 2 more"


class NothingToReview(BadInput):
    """Nothing differs, or only files that are listed for a harmless reason."""

    status: Literal["nothing_to_review", "only_listed"] = "nothing_to_review"


class OnlyListed(NothingToReview):
    status = "only_listed"


def gather(
    project: Project,
    *,
    question: str = "",
    brief: str = "",
    files: Sequence[str] = (),
    passages: Mapping[str, str] = MappingProxyType({}),
    diff: bool = False,
    base: str | None = None,
    target: "tuple[Target, Copy] | None" = None,
    default_to_branch: bool = False,
    stdin: BinaryIO | None = None,
    confined: bool = False,
    exclusions: Callable[[str], tuple[str, ...]] = lambda _: (),
) -> Matter:
    """The unframed matter.

    `confined` is for paths that a model gave: they must be inside the project. `exclusions`
    gives the config's `exclude` patterns for a change from a given base.
    """
    found = _Gathering(project, exclusions)
    question, brief = found.typed(question), found.typed(brief)
    if target:
        found.add_target(*target)
    elif base or diff or (default_to_branch and not files and not passages):
        found.add_changes(base, diff=diff)
    found.add_files(files, stdin, confined=confined)
    for name, text in passages.items():
        found.add_passage(name, text)
    return found.matter(question, brief)


class _Gathering:
    def __init__(self, project: Project, exclusions: Callable[[str], tuple[str, ...]]) -> None:
        self._exclusions = exclusions
        self._excluded: tuple[str, ...] = ()
        self._if_empty: Callable[[], None] = lambda: None
        self._base = ""
        self._project = self._changed = project  # a change may be read from a copy
        self._allowance = Allowance()
        self._items: list[Exhibit | Listed] = []
        self._intents: list[str] = []
        self._targets: list[str] = []
        self._labels: list[str] = []  # of those that are changes, without their sizes
        self._branch: str | None = None
        self._paths: list[str] = []
        self._target: Target | None = None

    def typed(self, text: str) -> str:
        self._allowance.take(size=len(text))
        return show_text(self._project, encodable(text))

    def add_changes(self, base: str | None, *, diff: bool) -> None:
        git = Git(self._project.root)
        states.refuse_unsettled(self._project, git, base, diff=diff)
        if base:
            span = history.since(git, base)
        else:
            span = history.uncommitted(git) if diff else history.since_default_branch(git)
        self._base, self._branch = span.base, span.branch
        self._excluded = self._exclusions(span.base)
        items = read_changes(self._project, span.base, self._excluded, self._allowance)
        if all(isinstance(item, Listed) and item.why in kinds.HARMLESS for item in items):
            listed = {item.name for item in items}
            self._if_empty = partial(
                states.refuse_seeming_empty, git, span.base, listed, base, diff=diff
            )
        self._add_change(items, span.label, span.intent)

    def add_target(self, target: "Target", copy: "Copy") -> None:
        self._target, self._base = target, target.revision.base
        self._changed = copy.project
        self._excluded = self._exclusions(self._base)
        items = read_changes(copy.project, self._base, self._excluded, self._allowance, copy.tree)
        self._add_change(items, target.label, target.intent)

    def add_files(self, files: Sequence[str], stdin: BinaryIO | None, *, confined: bool) -> None:
        for given in dict.fromkeys(files):
            if given == "-":
                self._add_piped(read_stdin(stdin))
                continue
            path = locate(self._project, given, confined=confined)
            name = self._project.name(str(path))
            if name not in self._paths:
                shown = encodable(given)
                self._add_bytes(name, read_bytes(path, shown), shown, is_saved=path.is_file())

    def add_passage(self, name: str, text: str) -> None:
        self._allowance.take(size=len(text))
        name = " ".join(encodable(name).split()) or "passage"
        text = encodable(text).removeprefix("\ufeff")
        if not text.strip():
            raise BadInput(f"The passage {name!r} is empty. Give its text, or leave it out.")
        self._add_text(name, text, "text")

    def matter(self, question: str, brief: str) -> Matter:
        exhibits = [item for item in self._items if isinstance(item, Exhibit)]
        listed = list(dict.fromkeys(item for item in self._items if isinstance(item, Listed)))
        kinds.refuse_unread(listed)
        if self._targets and not exhibits:
            self._if_empty()
            raise _nothing(self._labels, listed)
        changes = [exhibit for exhibit in exhibits if exhibit.kind == "change"]
        return Matter(
            question=question,
            project=str(self._project.root),
            browsable=bool(self._target) or not holds_home(self._project.root),
            brief=brief,
            exhibits=tuple(_named_apart(named.within_picture_limit(exhibits))),
            listed=tuple(listed),
            intent="\n\n".join(filter(None, self._intents)),
            target=some(self._targets, _NAMED),
            identity=self._identity(),
            base=self._base,
            excluded=self._excluded,
            rules=house_rules(self._changed, self._base, changes) if self._base and changes else (),
            revision=self._target.revision if self._target else None,
        )

    def _add_piped(self, data: bytes) -> None:
        if (text := decode(data)) is not None and not text.strip():  # as from an empty `git diff`
            raise NothingToReview("Nothing to review: standard input is empty.")
        self._add_bytes(STDIN, data, "Standard input", is_saved=False)

    def _add_bytes(self, name: str, data: bytes, shown: str, *, is_saved: bool) -> None:
        kind: named.Kind = "file" if is_saved else "text"
        if is_saved:
            self._paths.append(name)
        if document := named.of_bytes(self._project, name, kind, data):
            self._allowance.take(size=len(document.text))
            self._add_exhibit(document)
        else:
            self._add_text(name, as_text(data, shown, self._allowance), kind)

    def _add_text(self, name: str, text: str, kind: named.Kind) -> None:
        if diffs := patch.as_patch(text, name):
            if not self._base and is_repository(self._project.root):
                self._base = history.head(Git(self._project.root))
            self._excluded = self._exclusions(self._base)
            items = patch.read_patch(self._project, diffs, name, self._excluded, self._allowance)
            self._add_change(items, name, encodable(patch.messages(diffs)))
        else:
            self._add_exhibit(named.of_text(self._project, name, kind, as_document(text, name)))

    def _add_exhibit(self, exhibit: Exhibit) -> None:
        self._allowance.take(files=1)
        self._items.append(exhibit)
        self._targets.append(exhibit.name)

    def _add_change(self, items: list[Exhibit | Listed], label: str, intent: str) -> None:
        self._items += items
        self._intents.append(self.typed(intent))
        self._labels.append(label)
        self._targets.append(f"{label} ({count(len({item.name for item in items}), 'file')})")

    def _identity(self) -> str:
        if self._target:
            return self._target.identity
        if self._branch is not None:
            return self._branch and f"branch:{self._branch}"
        return "files:" + "\n".join(sorted(self._paths)) if self._paths else ""


def _named_apart(exhibits: list[Exhibit]) -> Iterable[Exhibit]:
    """Evidence cites an exhibit by name, and the question and the brief by theirs."""
    taken = {"question", "brief"}
    wanted = {exhibit.name for exhibit in exhibits}
    for exhibit in exhibits:
        name, number = exhibit.name, 1
        while name in taken or (number > 1 and name in wanted):
            number += 1
            name = f"{exhibit.name} ({number})"
        taken.add(name)
        yield replace(exhibit, name=name)


def _nothing(labels: list[str], listed: list[Listed]) -> NothingToReview:
    if listed:
        names = some((f"{item.name} ({item.why})" for item in listed), _NAMED)
        reason = f"No review was run, since every changed file is one that is only listed: {names}."
        return OnlyListed(reason)
    return NothingToReview(
        f"Nothing to review in {some(labels, _NAMED)}. Name a file with --file,"
        " or an earlier commit with --base."
    )
