"""What can be cited: all that a prompt shows of the matter, and what a seat may read."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.text import squash

_PROSE = ("md", "markdown", "mdx", "txt", "rst", "adoc", "org")


class Files(Protocol):
    """The project, as a seat may read it."""

    def read(self, path: str) -> str | None: ...

    def ending_in(self, path: str) -> Sequence[str]: ...


class CitableText(NamedTuple):
    path: str
    text: str
    side: Literal["now", "removed", "diff", "listing", "rule"] = "now"
    exhibit: Exhibit | None = None

    @property
    def prose(self) -> bool:
        if self.exhibit and self.exhibit.origin:
            return self.exhibit.origin != "notebook"
        return is_prose(self.path) or (self.exhibit is not None and self.exhibit.kind == "text")


def file_of(name: str) -> str:
    """The file that an exhibit is a version of."""
    return name.removesuffix(" (staged)").removesuffix(" (committed)")


def is_prose(path: str) -> bool:
    _, dot, ending = file_of(path).rpartition("/")[2].lower().rpartition(".")
    return not dot or ending in _PROSE


def said(matter: Matter) -> dict[str, str]:
    """The parts of a matter that are no file, by the name under which they are cited."""
    texts = {"question": matter.question, "brief": matter.brief, "commit messages": matter.intent}
    return texts | {option.id: f"{option.name}\n\n{option.detail}" for option in matter.options}


def shown(matter: Matter) -> Iterator[CitableText]:
    for exhibit in matter.exhibits:
        yield CitableText(exhibit.name, exhibit.text, "now", exhibit)
        if exhibit.kind == "change":
            yield CitableText(
                exhibit.old_name or exhibit.name, exhibit.old_text, "removed", exhibit
            )
            yield CitableText(exhibit.name, exhibit.patch, "diff", exhibit)
    yield from (CitableText(rules.name, rules.text, "rule") for rules in matter.rules if rules.text)
    for item in matter.listed:
        yield CitableText(
            item.name, f'"{item.name}": {item.why}\n{item.name}: {item.why}', "listing"
        )
    yield from (CitableText(name, text) for name, text in said(matter).items() if text)


def named(path: str, matter: Matter, files: Files | None) -> Iterator[list[CitableText]]:
    """The texts that a path may mean, likeliest first. An exhibit hides the file on disk."""
    frozen = list(shown(matter))
    files = files if matter.source == "project" else None
    for name in _spellings(path, matter):
        exact = [source for source in frozen if name in _names(source)]
        held = [source for source in frozen if file_of(source.path) == name != source.path]
        yield from filter(None, (exact, *([source] for source in held)))
        if any(source.side != "rule" for source in exact):  # rules may have been cut short
            return
        if files and (text := files.read(name)) is not None:
            yield [CitableText(name, text)]
        if ends := [s for s in frozen if any(own.endswith(f"/{name}") for own in _names(s))]:
            yield ends
        elif files and len(paths := files.ending_in(name)) == 1:
            yield [CitableText(paths[0], files.read(paths[0]) or "")]
    if re.fullmatch(r"(?:.*/)?part-\d+\.txt|(?:the )?(?:diff|exhibit|patch|matter)|", path.strip()):
        yield frozen


def _names(source: CitableText) -> set[str]:
    exhibit = source.exhibit
    return {squash(source.path), *((exhibit.name, exhibit.old_name) if exhibit else ())} - {""}


def _spellings(path: str, matter: Matter) -> list[str]:
    """The path as given, then without a prompt's label, a line's number or a diff's prefix."""
    path = squash(path).replace("\\", "/").removeprefix(f"{matter.folder}/").removeprefix("./")
    bare = re.sub(
        r"^(?:diff of|exhibit|option|house rules) |:\d+(?:-\d+)?(?: \(removed\))?$", "", path
    )
    bare = bare.strip("\"'`")
    spellings = (path, bare, re.sub(r"^(?:[ab]|\.\.\.|…)?/", "", bare))
    return list(dict.fromkeys(filter(None, spellings)))
