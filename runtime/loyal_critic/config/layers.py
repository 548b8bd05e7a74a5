"""Seats, lenses, rubrics and defaults: built in, then the user's, then the project's.

A project is not trusted. It may add to the library and pick from it, and nothing else.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import Field

from loyal_critic.config import yamlfile
from loyal_critic.core.choices import Effort, FailOn
from loyal_critic.core.errors import BadInput
from loyal_critic.core.proofs import Stack
from loyal_critic.core.rubric import Name, Rubric, Seat
from loyal_critic.core.value import Frozen, fields_of
from loyal_critic.intake import Project
from loyal_critic.intake.git import Git
from loyal_critic.intake.kinds import CONFIG_FOLDER, GITLINK, LINK, exclusions
from loyal_critic.intake.text import encodable, read_capped

_LIBRARY = Path(__file__).parents[1] / "library"
_KINDS: dict[str, type[Seat] | type[Rubric]] = {"seats": Seat, "lenses": Seat, "rubrics": Rubric}
_FILE = re.compile(r"(?:config|(?:seats|lenses|rubrics)/[^./][^/]*)\.ya?ml")
_MAX_BYTES = 64_000
_USERS_ALONE = re.compile(
    r"models?|judge|judge_effort|budget|timeout|deep|against|vendors?|backends?|endpoints?"
    r"|base_url|commands?|prove|proofs"
)

Positive = Annotated[float, Field(gt=0, le=1_000_000)]


class Defaults(Frozen):
    model: str | None = None
    judge: str | None = None
    judge_effort: Effort | None = None
    budget: Positive | None = None  # US dollars
    timeout: Positive | None = None  # seconds
    rounds: Annotated[int, Field(ge=1)] | None = None
    lenses: tuple[Name, ...] = ()
    seats: tuple[Name, ...] = ()
    rubric: Name | None = None
    deep: bool | None = None
    prove: bool | None = None
    proofs: Stack | None = None
    fail_on: FailOn | None = None
    exclude: tuple[str, ...] = ()  # patterns, as in .gitignore


class Config(Frozen):
    seats: dict[str, Seat]
    lenses: dict[str, Seat]
    rubrics: dict[str, Rubric]
    defaults: Defaults


class _File(Frozen):
    path: PurePosixPath  # from its layer's folder
    name: str  # for messages
    text: str


def user_folder() -> Path:
    if home := os.environ.get("LOYAL_CRITIC_HOME"):
        return Path(home, "config").expanduser()
    from platformdirs import user_config_path

    return user_config_path("loyal-critic", appauthor=False)


@cache
def built_in() -> Config:
    return _with_layer(Config({}, {}, {}, Defaults()), list(_on_disk(_LIBRARY)), trusted=True)


@cache
def roles() -> dict[str, Seat]:
    """The seats that no config can replace, such as the judge."""
    return {
        path.stem: yamlfile.load(path.read_text("utf-8"), path.name, Seat, {"name": path.stem})
        for path in _LIBRARY.glob("roles/*.yaml")
    }


def load(project: Project, base: str | None = None) -> Config:
    """With a base, the project's files are read from there: no change sets its own rules."""
    config = _with_layer(built_in(), list(_on_disk(user_folder())), trusted=True)
    files = (
        _at_revision(project, base)
        if base
        else _on_disk(project.root / CONFIG_FOLDER, project.root)
    )
    return _with_layer(config, list(files), trusted=False)


def _with_layer(config: Config, files: list[_File], *, trusted: bool) -> Config:
    seen: set[PurePosixPath] = set()
    for file in files:
        if file.path.with_suffix("") in seen:
            raise BadInput(f"{file.name}:1: there is both a .yaml and a .yml file. Keep one.")
        seen.add(file.path.with_suffix(""))
        if not trusted:
            _check_trust(config, file)
    for file in files:
        if kind := file.path.parent.name:
            added = {file.path.stem: _entry(file, _KINDS[kind])}
            config = replace(config, **{kind: getattr(config, kind) | added})
    for file in files:
        if not file.path.parent.name:
            config = replace(config, defaults=_defaults(config, file, trusted=trusted))
    return config


def _check_trust(config: Config, file: _File) -> None:
    if key := next(filter(_USERS_ALONE.fullmatch, yamlfile.keys(file.text, file.name)), ""):
        cause = (
            f"a project may not set `{key}`: only you choose what is spent, what runs and where"
            " text is sent. Remove it, and use an option or your own config."
        )
        raise yamlfile.error_at(file.text, file.name, key, cause)
    kind, name = file.path.parent.name, file.path.stem
    speakers = [*config.seats, *config.lenses, *roles(), "moderator"]
    taken = config.rubrics if kind == "rubrics" else speakers
    if kind and name.casefold() in map(str.casefold, taken):
        raise BadInput(
            f"{file.name}:1: a project may not replace `{name}`, which is built in or your own."
            " Give the file another name."
        )


def _entry(file: _File, type: type[Seat] | type[Rubric]) -> Seat | Rubric:
    name = file.path.stem
    if not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise BadInput(f"{file.name}:1: rename the file with up to 40 letters, digits, _ and -.")
    if issubclass(type, Seat):
        return yamlfile.load(file.text, file.name, Seat, {"name": name, "option": ""})
    rubric = yamlfile.load(file.text, file.name, Rubric, {"name": name})
    for key, criteria in (("criteria", rubric.criteria), ("merits", rubric.merits)):
        if len({criterion.id for criterion in criteria}) < len(criteria):
            cause = f"two of the {key} have the same id. Give each its own."
            raise yamlfile.error_at(file.text, file.name, key, cause)
    return rubric


def _defaults(config: Config, file: _File, *, trusted: bool) -> Defaults:
    new = yamlfile.load(file.text, file.name, Defaults)
    for key, names, known in (
        ("seats", new.seats, config.seats),
        ("lenses", new.lenses, config.lenses),
        ("rubric", [new.rubric] if new.rubric else [], config.rubrics),
    ):
        if unknown := [name for name in names if name not in known]:
            cause = f"`{key}` names `{unknown[0]}`, which is not one of: {', '.join(known)}."
            raise yamlfile.error_at(file.text, file.name, key, cause)
    try:
        exclusions(new.exclude)
    except (ValueError, re.error):
        cause = "`exclude` holds a pattern that .gitignore would not take. Use / between folders."
        raise yamlfile.error_at(file.text, file.name, "exclude", cause) from None
    new = replace(new, exclude=new.exclude + config.defaults.exclude)  # the user's last word wins
    values: dict[str, Any] = {k: v for k, v in fields_of(new).items() if v not in (None, (), "")}
    if not trusted and config.defaults.fail_on == "revise":
        values.pop("fail_on", None)  # a project may tighten the user's gate, not loosen it
    return replace(config.defaults, **values)


def _on_disk(folder: Path, root: Path | None = None) -> Iterator[_File]:
    """A layer's files. With a root it is the project's, where no link is followed."""
    try:
        for path in (folder, *sorted(folder.glob("*")), *sorted(folder.glob("*/*"))):
            inner = path.relative_to(folder).as_posix()
            name = encodable(path.relative_to(root).as_posix() if root else str(path))
            if root and path.is_symlink() and _is_read(inner):
                raise _link(name)
            if _FILE.fullmatch(inner) and path.is_file():
                yield _file(inner, name, read_capped(path))
    except OSError as error:
        raise BadInput(f"Cannot read {error.filename}: {error.strerror}.") from None


def _at_revision(project: Project, base: str) -> Iterator[_File]:
    git = Git(project.root)
    if not (files := git.files_at(base, CONFIG_FOLDER)):
        return
    with git.blobs() as read:
        for path, stored in files.items():
            inner = PurePosixPath(path).relative_to(CONFIG_FOLDER).as_posix()
            name = encodable(f"{base[:10]}:{path}")  # as `git show` takes it
            if stored.mode in (LINK, GITLINK) and _is_read(inner):
                raise _link(name)
            if _FILE.fullmatch(inner):
                yield _file(inner, name, read(stored.id))


def _is_read(inner: str) -> bool:
    return inner == "." or inner in _KINDS or _FILE.fullmatch(inner) is not None


def _link(name: str) -> BadInput:
    return BadInput(f"{name}:1: a project's config may not be a link. Put the file itself there.")


def _file(inner: str, name: str, data: bytes) -> _File:
    if len(data) > _MAX_BYTES:
        raise BadInput(f"{name}:1: the file is larger than {_MAX_BYTES // 1000} KB. Shorten it.")
    return _File(PurePosixPath(inner), name, yamlfile.text_of(data, name))
