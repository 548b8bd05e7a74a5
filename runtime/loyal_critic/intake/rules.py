"""The project's written rules for a change, as the base revision has them."""

import posixpath
from collections.abc import Callable, Iterable, Iterator

from loyal_critic.core.matter import Exhibit, Rules
from loyal_critic.intake import kinds
from loyal_critic.intake.git import Git, Stored
from loyal_critic.intake.project import Project
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.text import decode_source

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
    tree = git.files_at(base)
    found: dict[tuple[str, str], Rules] = {}
    with git.blobs() as blob:
        for path in (path for path in wanted if path in tree):
            rules = _read(project, path, tree, blob)
            if rules.text.strip() or rules.left_out:
                # One file is often a copy of its neighbour, or a link to it.
                found.setdefault((posixpath.dirname(path), rules.text or path), rules)
    return tuple(_fitted(list(found.values())))


def _folders(paths: Iterable[str]) -> list[str]:
    split = [path.split("/") for path in paths]
    return sorted({"", *("/".join(parts[:n]) for parts in split for n in range(len(parts)))})


def _read(
    project: Project, name: str, tree: dict[str, Stored], blob: Callable[[str], bytes]
) -> Rules:
    path = name
    for _ in range(_MOST_LINKS):
        if project.withholds(path):
            return Rules(name=name, left_out="secret, or denied")
        stored = tree.get(path)
        if not stored or stored.kind != "blob":
            break
        if stored.mode != kinds.LINK:
            if (text := decode_source(blob(stored.id))) is None:
                return Rules(name=name, left_out="not text")
            return Rules(name=name, text=mask(text, path))
        target = blob(stored.id).decode(errors="replace")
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
