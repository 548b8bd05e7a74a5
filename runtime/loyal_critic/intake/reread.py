"""A stored matter's target, as it is now."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit, Listed, Matter
from loyal_critic.core.sources import file_of
from loyal_critic.intake import differ, kinds
from loyal_critic.intake.assemble import gather
from loyal_critic.intake.changes import read_changes
from loyal_critic.intake.documents import changed, named
from loyal_critic.intake.git import Git
from loyal_critic.intake.project import Project
from loyal_critic.intake.repository import history, states, worktree
from loyal_critic.intake.rules import house_rules
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.text import Allowance, encodable

if TYPE_CHECKING:
    from loyal_critic.intake.repository.copies import Copy


def current(matter: Matter, copy: "Copy | None" = None) -> Matter:
    """The same matter with today's exhibits. Passages and patches have no today, and are left out.

    A change is read from its base, which a rebase moves, so it has its new files too. A judged file
    that is gone, or back as it was at the base, comes as the change from the judged text to that.
    Work that is not the checkout's is read from its copy. The house rules follow both the base and
    the files.
    """
    if not Path(matter.project).is_dir():
        return replace(matter, exhibits=(), listed=())
    project = Project.at(Path(matter.project))
    if copy:
        base = copy.revision.base
        items = list(_since(copy.project, matter, base, copy.tree))
    else:
        base, items = _changes(project, matter)
    if base and (changes := [item for item in items if isinstance(item, Exhibit)]):
        changes += (exhibit for exhibit in matter.exhibits if exhibit.unapplied)
        rules = house_rules(copy.project if copy else project, base, changes)
        matter = replace(matter, base=base, rules=rules)
    items += [_file(project, exhibit) for exhibit in matter.exhibits if exhibit.kind == "file"]
    return replace(
        matter,
        exhibits=tuple(
            named.within_picture_limit([item for item in items if isinstance(item, Exhibit)])
        ),
        listed=tuple(item for item in items if isinstance(item, Listed)),
    )


def _changes(project: Project, matter: Matter) -> tuple[str, list[Exhibit | Listed]]:
    """With the revision that they start from."""
    judged = _judged(matter)
    kind, _, branch = matter.identity.partition(":")
    # A fix may have emptied the change. A patch has a base too, and is no work of the checkout's.
    emptied = matter.base and not any(exhibit.unapplied for exhibit in matter.exhibits)
    if not (judged or emptied) or not (matter.base or kind == "branch"):
        return matter.base, []
    git = Git(project.root)
    if kind == "branch" and history.current_branch(git) != branch:
        raise BadInput(f"The run judged the branch {branch}. Switch to it, then try again.")
    states.refuse_unsettled(project, git, None, diff=False)
    if not matter.base:  # the first log format kept none, but it did keep each file's text there
        return "", [_change(e.name, e.old_text, project.read(e.name)) for e in judged]
    if not (base := _new_base(git, matter)):
        return matter.base, list(_since(project, matter, matter.base))
    # The branch's older commits were no part of a run on its uncommitted work.
    edited = {entry.path for entries in worktree.changed(git, matter.base) for entry in entries}
    names = {*map(encodable, edited), *(exhibit.name for exhibit in judged)}
    items = list(_since(project, matter, base))
    ours = [item for item in items if names & {item.name, file_of(item.name)}]
    return base if len(ours) == len(items) else matter.base, ours


def _new_base(git: Git, matter: Matter) -> str:
    """Where the branch starts now, if a rebase or a merge has brought in other files' changes."""
    # On the default branch, what the user has pushed since cannot be told from what they pulled.
    if history.is_default(git) or not history.commit(git, matter.base):
        return ""
    try:
        base = history.since_default_branch(git).base
    except BadInput:
        return ""
    if base in (history.head(git), git.ask("merge-base", base, matter.base)):
        return ""
    known = {item.name for item in matter.listed}
    known |= {name for e in matter.exhibits for name in (file_of(e.name), e.old_name)}
    brought = {encodable(entry.path) for entry in worktree.between(git, matter.base, base)}
    return base if brought - known else ""


def _judged(matter: Matter) -> list[Exhibit]:
    return [e for e in matter.exhibits if e.kind == "change" and not e.unapplied]


def _since(
    project: Project, matter: Matter, base: str, tree: str = ""
) -> Iterator[Exhibit | Listed]:
    git = Git(project.root)
    items = read_changes(project, base, matter.excluded, Allowance(), tree)
    kinds.refuse_unread(item for item in items if isinstance(item, Listed))
    yield from items
    names = {item.name for item in items}
    texts = {item.name: item.text for item in items if isinstance(item, Exhibit)}
    moved = {item.old_name for item in items if isinstance(item, Exhibit)}
    for exhibit in (exhibit for exhibit in _judged(matter) if exhibit.name not in names):
        if (file := file_of(exhibit.name)) in texts:  # git now holds what is on disk
            same = texts[file] == exhibit.text
            yield exhibit if same else _change(exhibit.name, exhibit.text, texts[file])
            continue
        blob = git.ask("rev-parse", "-q", "--verify", f"{base}:{file}")
        is_back = blob and exhibit.name not in moved and not project.denies(file)
        text = changed.text_of(exhibit.name, git.run("cat-file", "blob", blob)) if is_back else None
        yield replace(_change(exhibit.name, exhibit.text, text), origin=exhibit.origin)


def _file(project: Project, judged: Exhibit) -> Exhibit:
    path = project.root / judged.name
    if not os.path.lexists(path):
        return _change(judged.name, judged.text, None)
    return replace(gather(project, files=[str(path)]).exhibits[0], name=judged.name)


def _change(name: str, before: str, after: str | None) -> Exhibit:
    before, after = mask(before, file_of(name)), after and mask(after, file_of(name))
    patch = differ.diff(name, before, after)
    return Exhibit(name, "change", after or "", old_text=before, patch=patch)
