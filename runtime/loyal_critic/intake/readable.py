"""The one rule for which of a project's files a model may read, and what it sees of them."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from loyal_critic.checkouts import is_repository
from loyal_critic.intake.git import Git, fields, terminated
from loyal_critic.intake.secrets import by_content
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.text import MAX_BYTES, decode_source

if TYPE_CHECKING:
    from loyal_critic.intake.project import Project

_DEPENDENCIES = frozenset(
    ["node_modules", "site-packages", "dist-packages", "vendor", "deps", "Pods", "bower_components"]
)
_SOURCE = """
    .py .pyi .js .mjs .cjs .jsx .ts .mts .cts .tsx .vue .svelte .css .go .rs .rb .php .java .kt
    .swift .m .c .h .cc .cpp .hpp .cs .ex .exs .erl .lua .proto .md .rst package.json METADATA
"""


def texts(project: "Project", paths: Iterable[str]) -> dict[str, str]:
    """The masked text of each file that may be read."""
    found = {}
    for path, real in shared(project, paths).items():
        with suppress(OSError):
            text = decode_source(real.read_bytes()) if real.stat().st_size <= MAX_BYTES else None
            if text is not None and not by_content.is_private_key(text):
                found[path] = mask(text, real.name)
    return found


def shared(project: "Project", paths: Iterable[str]) -> dict[str, Path]:
    """The real path of each that is a file of the project's, and not kept back by name."""
    files = {}
    for path in paths:
        with suppress(OSError, ValueError, RuntimeError):
            given = project.root / path
            real = given.resolve(strict=True)
            inside = real.is_relative_to(project.root) and real.is_file()
            if inside and not any(map(project.withholds, {given, real})):
                files[path] = real
    kept = _unshared(project.root, files.values())
    return {path: real for path, real in files.items() if real not in kept}


def _unshared(root: Path, files: Iterable[Path]) -> set[Path]:
    """Those that git ignores, or filters on commit. A dependency's source is no secret."""
    # By repository, the name that it knows each file by. A nested one is a single name to it.
    asked: defaultdict[Path, defaultdict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    repositories: dict[Path, bool] = {}
    for file in files:
        entry = file
        for folder in file.parents[: len(file.parts) - len(root.parts)]:
            if folder not in repositories:
                repositories[folder] = is_repository(folder)
            if repositories[folder]:
                asked[folder][f"./{entry.relative_to(folder).as_posix()}"].append(file)
                entry = folder
    found: set[Path] = set()
    for folder, names in asked.items():
        git = Git(folder)
        ignored = git.run("check-ignore", "-z", "--stdin", stdin=terminated(names), ok=(0, 1))
        for name in fields(ignored):
            found.update(f for f in names[name] if not _is_dependency(f.relative_to(root)))
        for (name, _), driver in git.attributes(names, "filter").items():
            if driver not in ("unspecified", "unset"):
                found.update(names[name])
    return found


def _is_dependency(path: Path) -> bool:
    is_source = path.name.endswith(tuple(_SOURCE.split()))
    return is_source and not _DEPENDENCIES.isdisjoint(path.parts)
