"""Other things that go by the names of our skills, our plugin or our command."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from loyal_critic import claude_home
from loyal_critic.install import command, places

_NAME = re.compile(r"""^name:\s*["']?([\w-]+)["']?\s*$""", re.MULTILINE)


def our_skills() -> list[str]:
    return sorted(path.parent.name for path in places.pack().glob("skills/*/SKILL.md"))


def of_skills(project: Path | None = None) -> list[str]:
    """A sentence for each short name that may not reach us, with what to type instead."""
    ours, owners = our_skills(), dict[str, Path]()
    for name, path in _slash_names(project):
        if name in ours:
            owners.setdefault(name, path)
    return [
        f"/{name} is also the name of {path}. Type /{places.NAME}:{name} for this one."
        for name, path in sorted(owners.items())
    ]


def of_plugin() -> list[str]:
    return [
        f"{id} is installed from a marketplace, and Claude Code loads it in place of this copy. "
        f"To use this one: claude plugin uninstall {id}"
        for id in _marketplace_plugins()
        if id.partition("@")[0] == places.NAME
    ]


def of_command(python: Path) -> Path | None:
    """What typing `loyal-critic` runs, if that is some other program or copy."""
    found = shutil.which(places.NAME)
    return Path(found) if found and not command.runs(Path(found), python) else None


def _slash_names(project: Path | None) -> Iterator[tuple[str, Path]]:
    plugins = {path.name: [path] for path in claude_home.folder().glob("skills/*")}
    others = [
        path
        for id, paths in (plugins | _marketplace_plugins()).items()
        for path in paths
        if id.partition("@")[0] != places.NAME
    ]
    for folder in (claude_home.folder(), *([project / ".claude"] if project else []), *others):
        for path in folder.glob("commands/*.md"):
            yield path.stem, path
        for path in (skill / "SKILL.md" for skill in folder.glob("skills/*")):
            if path.is_file():
                yield path.parent.name, path
                head = path.read_text("utf-8-sig", "replace").partition("\n---")[0]
                yield from ((name, path) for name in _NAME.findall(head))


def _marketplace_plugins() -> dict[str, list[Path]]:
    try:
        listed = json.loads((claude_home.folder() / "plugins/installed_plugins.json").read_bytes())
        plugins = listed["plugins"].items()
        return {id: [Path(copy["installPath"]) for copy in copies] for id, copies in plugins}
    except (OSError, ValueError, KeyError, TypeError):  # Claude Code's own file, in its own form
        return {}
