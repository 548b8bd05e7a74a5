"""A commit of a local repository as a case. It is gathered as `review COMMIT` would gather it."""

import hashlib
from contextlib import AbstractContextManager, nullcontext
from dataclasses import astuple, replace
from pathlib import Path

from loyal_critic import config, formats
from loyal_critic.bench.case_files import Commit, Mistake, quoted_places
from loyal_critic.bench.cases import SLACK, Case, Place, Version, changed_places
from loyal_critic.checkouts import is_repository
from loyal_critic.core import hunks
from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.intake import Project, differ, gather
from loyal_critic.intake.git import Git
from loyal_critic.intake.repository import copies, history, revisions
from loyal_critic.intake.text import as_saved


def as_case(named: Commit) -> Case:
    try:
        return _build(named)
    except Mistake as mistake:
        raise mistake.located(named.text, named.filename) from None


def _build(named: Commit) -> Case:
    written = named.written
    try:
        root = (Path(named.filename).parent / Path(written.repository).expanduser()).resolve()
        source, git = Project.at(root), Git(root)
    except (BadInput, RuntimeError, ValueError):  # no such user; a null byte
        source = None
    if not (source and is_repository(root)):
        raise Mistake("this is not the root of a local git checkout", "repository")
    commit, flaw = _resolved(git, written.commit, "commit"), written.flaw
    try:
        matter, others = _gathered(source, commit, named)
    except BadInput as error:
        raise Mistake(str(error), "commit") from None
    places = set[Place]()
    if flaw:
        if not (flaw.where or flaw.fix):
            raise Mistake("say where the flaw is, with `where` or `fix`", "flaw")
        files = (*matter.exhibits, *others)
        places.update(quoted_places(flaw.where, files, "flawed", "flaw", "where"))
        if flaw.fix:
            places |= _fixed(git, matter, commit, _resolved(git, flaw.fix, "flaw", "fix"))
        if not places:
            cause = "the fix touches nothing that this commit changed; use `where`"
            raise Mistake(cause, "flaw", "fix")
    version = Version(matter.exhibits, tuple(sorted(places, key=astuple)))
    return Case(
        id=named.id,
        split=named.split,
        question=matter.question,
        sound=None if flaw else version,
        flawed=version if flaw else None,
        flaw=flaw.what.strip() if flaw else "",
        rebuttal=written.rebuttal.strip(),
        in_project=matter,
    )


def _resolved(git: Git, revision: str, *keys: str) -> str:
    if found := history.commit(git, revision):
        return found
    raise Mistake(f"there is no commit {revision!r} in this repository", *keys)


def _gathered(source: Project, commit: str, named: Commit) -> tuple[Matter, list[Exhibit]]:
    """The matter, and any other files that the flaw's quotes are from."""
    written, target = named.written, revisions.named(source, commit)
    # The same in every command, since a stored reply may cite a file by its whole path.
    name = hashlib.sha256(f"{commit} {named.id}".encode(errors="replace")).hexdigest()[:12]
    folder = Path(copies.new_folder()).with_name(name)
    target = replace(target, revision=replace(target.revision, folder=str(folder)))
    with copies.opened(source, target.revision) as copy:
        matter = gather(
            source,
            question=written.question.strip(),
            brief=written.brief.strip(),
            target=(target, copy),
            exclusions=lambda base: config.load(copy.project, base).defaults.exclude,
        )
        cited = {quote.path for quote in (written.flaw.where if written.flaw else ())}
        paths = cited - {"", *(exhibit.name for exhibit in matter.exhibits)}
        others = [Exhibit(p, "file", text) for p in paths if (text := copy.project.read(p))]
    question = matter.question or formats.named("review").stock_question
    matter = replace(matter, question=question, unasked=not matter.question)
    return replace(matter, kind="proposal", source="project"), others


def project_of(matter: Matter) -> AbstractContextManager[object]:
    """The private copy that a case's seats read, if it has one, for as long as the block lasts."""
    if not matter.revision:
        return nullcontext()
    return copies.opened(Project.at(Path(matter.project)), matter.revision)


def _fixed(git: Git, matter: Matter, commit: str, fix: str) -> set[Place]:
    """The lines that the fix changed, as the commit had them, at or near its own changes."""
    if fix == commit or git.ask("merge-base", commit, fix) != commit:
        raise Mistake("the fix must be a later commit that descends from this one", "flaw", "fix")
    places = set()
    for exhibit in matter.exhibits:
        then, broken, mended = (_text(git, at, exhibit.name) for at in (commit, f"{fix}~", fix))
        rows = hunks.rows(differ.diff(exhibit.name, then, broken, context=then.count("\n") + 1))
        was = {row.new: row.old for row in rows if row.old}
        near = {n + by for n in hunks.added(exhibit.patch) for by in range(-SLACK, SLACK + 1)}
        written, gaps = changed_places(exhibit.name, mended, broken)
        for place in written + gaps:
            lines = range(place.line, place.end_line + 1)
            if found := near.intersection(map(was.get, lines) if rows[1:] else lines):
                places.add(Place(exhibit.name, min(found), max(found)))
    return places


def _text(git: Git, revision: str, path: str) -> str:
    saved = as_saved(git.run("cat-file", "blob", f"{revision}:{path}", ok=(0, 128)))
    return saved.text if saved else ""
