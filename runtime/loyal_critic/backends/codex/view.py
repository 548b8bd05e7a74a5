"""Codex reads with a shell, whose output cannot be checked. So it gets a masked copy to read."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from loyal_critic.checkouts import is_repository
from loyal_critic.core.calls import CallFailed, Setting
from loyal_critic.intake import Project, readable
from loyal_critic.intake.git import Git, fields

MOST_FILES = 50_000
MOST_CHARS = 500_000_000
_BATCH = 500


def copy(setting: Setting, home: Path, folder: Path) -> None:
    """Fill the folder with what `Project.read` gives for each file that git does not ignore."""
    project = Project.at(Path(setting.project), setting.denied)
    paths = list(islice(_files(project.root), MOST_FILES + 1))
    # A link named .env makes a secret file of the one that it leads to.
    behind = {os.path.realpath(p) for p in paths if Path(p).is_symlink() and project.withholds(p)}
    own = tuple(str(home.resolve() / name) for name in ("auth.json", "config.toml", "sessions"))
    folder.mkdir()
    size = 0
    for start in range(0, len(paths), _BATCH):
        if len(paths) > MOST_FILES or size > MOST_CHARS:
            raise CallFailed(
                "other",
                f"Codex reads a masked copy of the project, of up to {MOST_FILES:,} files and"
                f" {MOST_CHARS // 10**6} MB. This one is larger. Name another model.",
            )
        for path, text in readable.texts(project, paths[start : start + _BATCH]).items():
            if not folder.exists():  # the call was stopped, and has cleared up
                return
            if path in behind or path.startswith(own):
                continue
            file = folder / Path(path).relative_to(project.root)
            file.parent.mkdir(parents=True, exist_ok=True)
            size += file.write_text(text, "utf-8", newline="")


def _files(root: Path) -> Iterator[str]:
    if not is_repository(root):
        yield from (str(Path(folder, name)) for folder, _, names in os.walk(root) for name in names)
        return
    for name in fields(Git(root).run("ls-files", "-z", "-co", "--exclude-standard")):
        path = root / name
        yield from _files(path) if is_repository(path) and not path.is_symlink() else [str(path)]
