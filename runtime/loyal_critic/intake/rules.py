"""The project's written rules for a change, as the base revision has them."""

import posixpath
from collections.abc import Callable, Iterable, Iterator

from loyal_critic.core.matter import Exhibit, Rules
from loyal_critic.intake import kinds
from loyal_critic.intake.git import Git, fields
from loyal_critic.intake.project import Project
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.text import as_saved

NAMES = ("REVIEW.md", "CLAUDE.md", "AGENTS.md")
MOST_CHARS = 24_000

_MOST_LINKS = 4


def house_rules(project: Project, base: str, changes: Iterable[Exhibit]) -> tuple[Rules, ...]:
    """Those at the root and above each changed file, the most important first."""
    git = Git(project.root)
    paths = [path for change in changes for path in (change.name, change.old_name) if path]
    wanted = [posixpath.join(folder, name) for name in NAMES for folder in _folders(paths)]
    wanted.insert(wanted.index("CLAUDE.md") + 1, ".claude/CLAUDE.md")
    wanted.sort(key=lambda path: (not path.endswith(NAMES[0]), path.count("/")))
    records = (record.split("\t", 1) for record in fields(git.run("ls-tree", "-rz", base)))
    tree = {path: details.split() for details, path in records}
    found: dict[tuple[str, str], Rules] = {}
    with git.blobs() as blob:
        for path in filter(tree.__contains__, wanted):
            rules = _read(project, path, tree, blob)
            if rules.text.strip() or rules.left_out:
                # One file is often a copy of its neighbour, or a link to it.
                found.setdefault((posixpath.dirname(path), rules.text or path), rules)
    return tuple(_fitted(list(found.values())))


def _folders(paths: Iterable[str]) -> list[str]:
    split = [path.split("/") for path in paths]
    return sorted({"", *("/".join(parts[:n]) for parts in split for n in range(len(parts)))})


def _read(
    project: Project, name: str, tree: dict[str, list[str]], blob: Callable[[str], bytes]
) -> Rules:
    path = name
    for _ in range(_MOST_LINKS):
        if project.withholds(path):
            return Rules(name=name, left_out="secret, or denied")
        mode, kind, content = tree.get(path, ("", "", ""))
        if kind != "blob":
            break
        if mode != kinds.LINK:
            saved = as_saved(blob(content))
            if saved is None:
                return Rules(name=name, left_out="not text")
            return Rules(name=name, text=mask(saved.text, path))
        target = blob(content).decode(errors="replace")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    return Rules(name=name, left_out="a link to no file of that revision")


def _fitted(found: list[Rules]) -> Iterator[Rules]:
    """Each may take what room is left, less a fair share for each that is still to come."""
    room, share = MOST_CHARS, MOST_CHARS // max(len(found), 1)
    for n, rules in enumerate(found, 1):
        mine = room - sum(min(len(later.text), share) for later in found[n:])
        if len(rules.text) > mine:
            kept = rules.text[: rules.text.rfind("\n", 0, mine) + 1]
            line = kept.count("\n") + 1
            why = f"from line {line} on, past the limit of {MOST_CHARS:,} characters"
            rules = Rules(name=rules.name, text=kept, left_out=why)
        room -= len(rules.text)
        yield rules
