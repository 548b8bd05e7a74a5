"""The matter: everything a run judges, frozen before the first call."""

from dataclasses import replace
from typing import Literal

from loyal_critic.core.choices import Source
from loyal_critic.core.documents import Origin, Picture
from loyal_critic.core.revision import Revision
from loyal_critic.core.value import Frozen

Kind = Literal["proposal", "choice"]


class Exhibit(Frozen):
    """A file, a passage copied from the chat, or one file's part of a diff.

    Text has "\\n" line ends and no byte order mark, however it was saved.
    """

    name: str  # a POSIX path from the project's root, or the name the caller gave
    kind: Literal["file", "text", "change"]
    text: str  # of a change: the file after it, empty if deleted
    old_name: str = ""  # of a rename
    old_text: str = ""  # of a change: the file before it
    patch: str = ""  # of a change: its unified diff
    unapplied: bool = False  # of a change: it came in a patch, so no file need hold its text
    origin: Origin | None = None  # the kind of document that its text was extracted from
    pictures: tuple[Picture, ...] = ()  # of a change: the new ones
    omitted: tuple[str, ...] = ()  # what it holds that is not shown: "a chart"
    bulk: bool = False  # data, which goes into a prompt only after source and prose

    @property
    def shown(self) -> str:
        """What a seat is given to read."""
        return self.patch if self.kind == "change" else self.text


class Listed(Frozen):
    """Something in the matter that is named but not read."""

    name: str
    why: str  # "lock file", "generated", "media", "excluded" and so on


class Rules(Frozen):
    """One file of the project's written rules, as the base revision has it."""

    name: str
    text: str = ""
    left_out: str = ""  # what is missing from the text, or why there is none


class Option(Frozen):
    """One side of a choice, or one stance in a debate."""

    id: str
    name: str  # in the question's own words: "Take the offer"
    detail: str = ""


class Matter(Frozen):
    question: str
    project: str  # the absolute path of the project's root
    unasked: bool = False  # the question is a stock one, and not the user's own words
    brief: str = ""  # facts, constraints and priorities; never the hoped-for answer
    exhibits: tuple[Exhibit, ...] = ()
    listed: tuple[Listed, ...] = ()
    intent: str = ""  # a branch's commit messages, or a pull request's title and description
    target: str = ""  # for people: "feature/login since main (3 files)"
    identity: str = ""  # equal in two runs on the same branch or files
    base: str = ""  # the revision that a change starts from, and whose rules judge it
    excluded: tuple[str, ...] = ()  # the config's patterns for changed files to leave out
    rules: tuple[Rules, ...] = ()
    kind: Kind | None = None  # None until the matter is framed
    options: tuple[Option, ...] = ()
    source: Source = "none"  # where seats may look things up
    browsable: bool = True  # False where the "project" is a home folder, or holds one
    motion: str = ""  # a debate's one debatable sentence
    axes: tuple[str, ...] = ()  # the key issues, and unstated facts, that the answer turns on
    investment: bool = False
    revision: Revision | None = None  # of work that is not the checkout's
    uncommitted: tuple[str, ...] = ()  # edited files, of which git holds a version not judged here

    @property
    def folder(self) -> str:
        """Where the judged files are read: the project, or its private copy."""
        return self.revision.folder if self.revision else self.project

    def at(self, revision: Revision) -> "Matter":
        """The same work after a push. Its exhibits are for the caller to bring up to date."""
        was = (self.revision or revision).head
        target = self.target.replace(was[:7], revision.head[:7])
        return replace(self, revision=revision, base=revision.base, target=target)

    @property
    def omitted(self) -> list[str]:
        """What its exhibits hold that is not shown."""
        return [f"{exhibit.name}: {part}" for exhibit in self.exhibits for part in exhibit.omitted]

    @property
    def pictures(self) -> tuple[Picture, ...]:
        """Those of all exhibits, each under its full name."""
        return tuple(
            replace(picture, name=", ".join(filter(None, (exhibit.name, picture.name))))
            for exhibit in self.exhibits
            for picture in exhibit.pictures
        )
