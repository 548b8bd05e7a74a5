"""A commit of a local repository as a case, in a private copy that holds nothing later."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path

from loyal_critic import config, formats, store
from loyal_critic.bench.case_files import Commit, Mistake, quoted_places
from loyal_critic.bench.cases import SLACK, Case, Place, Version, changed_places
from loyal_critic.core import hunks
from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.intake import Project, differ, gather, history
from loyal_critic.intake.git import Git, fields
from loyal_critic.intake.text import as_saved
from loyal_critic.store.folder import disk

_NOBODY = {  # the same in every copy, so that its commits have the same ids, and resume
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "bench"), ("EMAIL", "bench@invalid"), ("DATE", "@0 +0000"))
}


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
        git.run("rev-parse", "--git-dir")
    except (BadInput, RuntimeError, ValueError):  # no such user; a null byte
        raise Mistake("this is not the root of a local git repository", "repository") from None
    commit = _resolved(git, written.commit, "commit")
    try:
        project = Project.at(_copy(git, source, commit))
        matter = gather(
            project,
            question=written.question.strip(),
            brief=written.brief.strip(),
            base="HEAD~",
            exclusions=lambda base: config.load(project, base).defaults.exclude,
        )
    except BadInput as error:
        raise Mistake(str(error), "commit") from None
    matter = replace(
        matter,
        question=matter.question or formats.named("review").stock_question,
        unasked=not matter.question,
        kind="proposal",
        source="project",
    )
    flaw = written.flaw
    places = set[Place]()
    if flaw:
        if not (flaw.where or flaw.fix):
            raise Mistake("say where the flaw is, with `where` or `fix`", "flaw")
        others = _other_files(project, matter, {quote.path for quote in flaw.where})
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


def _copy(git: Git, source: Project, commit: str) -> Path:
    """Two new commits, with the files of this one and of its first parent.

    A clone would hold the fix. The user's deny rules name the original's paths, so the files
    that they cover are left out.
    """
    header, _, message = git.run("cat-file", "commit", commit).partition(b"\n\n")
    parents = (line[7:].decode() for line in header.split(b"\n") if line.startswith(b"parent "))
    parent = next(parents, "")
    if parent and not history.commit(git, parent):
        raise BadInput("this shallow clone lacks the commit's parent; run `git fetch --unshallow`")
    before, after = (_files(git, source, revision) for revision in (parent, commit))
    name = hashlib.sha256(b"\0\0".join((before, after, message))).hexdigest()[:16]
    folder = store.home() / "bench" / "projects" / name
    if folder.exists():
        return folder
    objects = git.ask("rev-parse", "--path-format=absolute", "--git-path", "objects")
    with disk("copy a project to", folder.parent):
        for made in (store.home(), folder.parent.parent, folder.parent):
            made.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            copy = Git(Path(scratch, name))
            copy.root.mkdir()
            hashes = f"--object-format={git.ask('rev-parse', '--show-object-format')}"
            copy.run("init", "--template=", "--initial-branch=main", hashes, GIT_DIR=".git")
            _fill(copy, objects, [(before, b"Start\n"), (after, message)])
            copy.root.rename(folder)
    return folder


def _files(git: Git, source: Project, commit: str) -> bytes:
    listed = fields(git.run("ls-tree", "-r", "-z", commit)) if commit else []
    kept = (line for line in listed if not source.denies(line.partition("\t")[2]))
    return b"".join(os.fsencode(line) + b"\0" for line in kept)


def _fill(copy: Git, objects: str, commits: list[tuple[bytes, bytes]]) -> None:
    quoted = objects.replace("\\", "\\\\").replace('"', '\\"')  # or a colon would split it
    env = _NOBODY | {"GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{quoted}"'}

    def run(*args: str, stdin: bytes = b"") -> str:
        return copy.run(*args, stdin=stdin, ok=(0,), **env).decode().strip()

    copy.disarm_filters()
    head: list[str] = []
    for files, message in commits:
        run("read-tree", "--empty")
        run("update-index", "-z", "--index-info", stdin=files)
        parent = [f"-p{id}" for id in head]
        head = [run("commit-tree", "--no-gpg-sign", *parent, run("write-tree"), stdin=message)]
    run("update-ref", "HEAD", *head)
    run("repack", "-a", "-d", "-q")  # from here on it needs nothing of the original's
    run("checkout-index", "--all", "--index")


def _other_files(project: Project, matter: Matter, paths: set[str]) -> Iterator[Exhibit]:
    for path in paths - {"", *(exhibit.name for exhibit in matter.exhibits)}:
        if (text := project.read(path)) is not None:
            yield Exhibit(path, "file", text)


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
