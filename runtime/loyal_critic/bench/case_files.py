"""The YAML that describes a case: its texts and the edits that break them, or a commit."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import astuple
from pathlib import Path

from loyal_critic.bench.cases import Case, Place, Split, Version, changed_places
from loyal_critic.config import yamlfile
from loyal_critic.core import evidence
from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.replies import Citation
from loyal_critic.core.value import Frozen
from loyal_critic.intake.differ import diff
from loyal_critic.intake.files import read_document

SUITE = Path(__file__).with_name("suite")


def load_cases(path: Path = SUITE) -> tuple["Case | Commit", ...]:
    """Read one case file, or all those under a folder. Every bad file is named at once."""
    if not path.exists():
        raise BadInput(f"{path}: no such file or folder")
    root = path if path.is_dir() else path.parent
    cases: dict[str, Case | Commit] = {}
    problems = []
    for file in _case_files(path) if path.is_dir() else [path]:
        name = file.relative_to(root).with_suffix("").as_posix()
        try:
            if name in cases:
                raise BadInput(f"{file}: another file already holds a case named {name}")
            cases[name] = parse_case(read_document(file), str(file), name)
        except BadInput as error:
            problems.append(str(error))
    if problems or not cases:
        raise BadInput("\n".join(problems) or f"{path}: holds no .yaml case files")
    return tuple(cases.values())


def parse_case(text: str, filename: str, name: str) -> "Case | Commit":
    if {"repository", "commit"} & {*yamlfile.keys(text, filename)}:
        named = yamlfile.load(text, filename, _CommitFile)
        return Commit(name, named.split, named, filename, text)
    written = yamlfile.load(text, filename, _CaseFile)
    try:
        return _build(written, name)
    except Mistake as mistake:
        raise mistake.located(text, filename) from None


class _Edit(Frozen):
    old: str
    new: str
    path: str = ""


class _Quote(Frozen):
    quote: str
    path: str = ""
    why: str = ""


class _Flaw(Frozen):
    what: str
    edits: tuple[_Edit, ...]
    where: tuple[_Quote, ...] = ()


class _CaseFile(Frozen, kw_only=True):
    question: str
    brief: str = ""
    intent: str = ""
    split: Split = "tune"
    before: dict[str, str] | None = None
    files: dict[str, str | tuple[_Edit, ...] | None]
    flaw: _Flaw
    decoys: tuple[_Quote, ...] = ()
    rebuttal: str = ""
    proof: str = ""


class _KnownFlaw(Frozen):
    what: str
    where: tuple[_Quote, ...] = ()
    fix: str = ""


class _CommitFile(Frozen, kw_only=True):
    repository: str
    commit: str
    question: str = ""
    brief: str = ""
    split: Split = "tune"
    flaw: _KnownFlaw | None = None  # without one, the commit is held to be sound
    rebuttal: str = ""


class Commit(Frozen):
    """A case that names a commit. Its repository is opened only if the case is chosen."""

    id: str
    split: Split
    written: _CommitFile
    filename: str
    text: str


class Mistake(Exception):
    """Something wrong in a well-formed file, with the keys that lead to it."""

    def __init__(self, cause: str, *keys: str | int) -> None:
        super().__init__(cause)
        self.keys = keys

    def located(self, text: str, filename: str) -> BadInput:
        return yamlfile.error_at(text, filename, self.keys[-1], str(self), self.keys[:-1])


def _case_files(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.rglob("*")):
        hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        if file.suffix.lower() in (".yaml", ".yml") and not hidden and not file.is_dir():
            yield file


def _build(written: _CaseFile, name: str) -> Case:
    if not written.question.strip():
        raise Mistake("the question is empty", "question")
    sound = _sound_files(written)
    flawed = dict(sound)
    for index, edit in enumerate(written.flaw.edits):
        path = _path(edit.path, sound, "flaw", "edits", index)
        flawed[path] = _edited(flawed[path], edit, path, "flaw", "edits", index)
    changes = [changed_places(path, sound[path], flawed[path]) for path in sound]
    edited = [p for lines, _ in changes for p in lines] or [p for _, gaps in changes for p in gaps]
    if not edited:
        raise Mistake("the edits must make a flawed version that differs", "flaw", "edits")
    good, bad = _exhibits(written.before, sound), _exhibits(written.before, flawed)
    places = {*edited, *quoted_places(written.flaw.where, bad, "flawed", "flaw", "where")}
    decoys = quoted_places(written.decoys, bad, "flawed", "decoys")
    for index, decoy in enumerate(decoys):
        if any(_overlap(decoy, place) for place in places):
            raise Mistake("this decoy shares a line with the flaw", "decoys", index)
    return Case(
        id=name,
        split=written.split,
        question=written.question.strip(),
        brief=written.brief.strip(),
        intent=written.intent.strip(),
        sound=Version(good, decoys=quoted_places(written.decoys, good, "sound", "decoys")),
        flawed=Version(bad, tuple(sorted(places, key=astuple)), decoys),
        flaw=written.flaw.what.strip(),
        rebuttal=written.rebuttal.strip(),
        proof=written.proof,
    )


def _sound_files(written: _CaseFile) -> dict[str, str]:
    before = written.before or {}
    for key, paths in (("before", before), ("files", written.files)):
        for path in paths:
            if {"", ".", ".."} & set(path.split("/")) or {"\\", ":"} & set(path):
                raise Mistake(f"{path!r} must be a relative path such as src/app.py", key, path)
    files = dict(before)
    for path, content in written.files.items():
        if isinstance(content, str):
            files[path] = content
        elif path not in before:
            raise Mistake(f"{path} needs its text, since it is not under `before`", "files", path)
        elif content is None:
            del files[path]
        else:
            for index, edit in enumerate(content):
                files[path] = _edited(files[path], edit, path, "files", path, index)
    if files == before:
        raise Mistake("`files` must add or change something", "files")
    return files


def _path(given: str, paths: Mapping[str, object], *keys: str | int) -> str:
    if not given and len(paths) == 1:
        return next(iter(paths))
    if given not in paths:
        raise Mistake(f"`path` must be one of {', '.join(sorted(paths))}", *keys, "path")
    return given


def _edited(text: str, edit: _Edit, path: str, *keys: str | int) -> str:
    if edit.path not in ("", path):
        raise Mistake(f"this edit is listed under {path} but names {edit.path}", *keys, "path")
    if edit.old not in text:
        raise Mistake(f"`old` is not in {path}; spaces and line breaks must match", *keys, "old")
    if text.find(edit.old) != text.rfind(edit.old):
        raise Mistake(f"`old` is in {path} more than once; give more of the text", *keys, "old")
    return text.replace(edit.old, edit.new)


def _exhibits(before: dict[str, str] | None, files: dict[str, str]) -> tuple[Exhibit, ...]:
    """In order of name, since an author tends to write the flawed file first or last."""
    return tuple(
        Exhibit(path, "file", files[path])
        if before is None or before.get(path) == files.get(path)
        else _change(path, before.get(path), files.get(path))
        for path in sorted({*files, *(before or ())})
    )


def _change(path: str, old: str | None, new: str | None) -> Exhibit:
    """The patch has the whole file as context, because seats have no project to look it up in."""
    patch = diff(path, old, new, context=(old or "").count("\n") + 1)
    return Exhibit(path, "change", new or "", old_text=old or "", patch=patch)


def quoted_places(
    quotes: tuple[_Quote, ...], exhibits: tuple[Exhibit, ...], version: str, *keys: str
) -> tuple[Place, ...]:
    """Find each quote as the quote check would find a seat's."""
    matter = Matter("", "", exhibits=exhibits)
    places = []
    for index, quote in enumerate(quotes):
        path = _path(quote.path, {e.name: e for e in exhibits}, *keys, index)
        first, last = (
            evidence.check(Citation(path, line, quote.quote), matter) for line in (0, sys.maxsize)
        )
        if not first.quoted:
            raise Mistake(f"the quote is not in the {version} {path}", *keys, index, "quote")
        if first != last:
            cause = f"the quote is in the {version} {path} more than once; give more of the text"
            raise Mistake(cause, *keys, index, "quote")
        places.append(Place(path, first.line, first.end_line, first.removed))
    return tuple(places)


def _overlap(one: Place, other: Place) -> bool:
    same_text = (one.path, one.removed) == (other.path, other.removed)
    return same_text and one.line <= other.end_line and other.line <= one.end_line
