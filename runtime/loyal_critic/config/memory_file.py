"""The project's memory as a file: a YAML list that people read, edit and commit."""

import hashlib
import re
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import BeforeValidator, StringConstraints

from loyal_critic.config import yamlfile
from loyal_critic.core.errors import BadInput
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.memory import Kind
from loyal_critic.core.revision import Revision
from loyal_critic.core.text import squash
from loyal_critic.core.value import Frozen, fields_of
from loyal_critic.intake.git import Git
from loyal_critic.intake.kinds import CONFIG_FOLDER
from loyal_critic.intake.text import decode, read_capped

NAME = f"{CONFIG_FOLDER}/memory.yaml"
MAX_BYTES = 2_000_000
LONGEST = 1000  # characters of a reason

_HEADER = """\
# Objections that this project has settled, for loyal-critic's judge to weigh.
# Add one with `loyal-critic accept`. Delete one to forget it.
"""

_Said = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST)]


def _spelled(kind: object) -> object:
    return squash(re.sub("[-_]", " ", kind)).lower() if isinstance(kind, str) else kind


class Entry(Frozen, kw_only=True):
    kind: Annotated[Kind, BeforeValidator(_spelled)]
    about: _Said
    reason: _Said
    place: str = ""  # a path from the root, and perhaps ":" and a line
    quote: str = ""
    date: str = ""
    context: str = ""  # a hash of the lines around the quote, as they were

    @property
    def key(self) -> str:
        """The same however the file is wrapped or saved, and however its date is written."""
        said = (self.kind, self.about, self.reason, self.place, self.quote, self.context)
        return _hash(*map(squash, said))

    @property
    def subject(self) -> tuple[str, str]:
        return squash(self.about), self.where[0]

    @property
    def where(self) -> tuple[str, int]:
        found = re.fullmatch(r"(?:\./)?(.*?)(?::(\d{1,9})(?:-\d+)?)?", squash(self.place))
        assert found
        return found[1].replace("\\", "/"), int(found[2] or 0)


def context_of(evidence: Evidence) -> str:
    return _hash(squash(evidence.excerpt), str(evidence.removed))[:8]


def _hash(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def on_disk(root: Path) -> bytes:
    path = root / NAME
    if path.is_symlink() or path.parent.is_symlink():
        raise _link(NAME)
    try:
        return read_capped(path) if path.is_file() else b""
    except OSError as error:
        raise BadInput(f"Cannot read {NAME}: {error.strerror}.") from None


def at_revision(root: Path, revision: str) -> bytes:
    git = Git(root)
    stored = git.files_at(revision, NAME).get(NAME)
    return _stored(git, stored.mode, stored.id, f"{revision[:10]}:{NAME}") if stored else b""


def after(root: Path, change: Revision) -> bytes:
    """As the change leaves it. Its private copy has the base's file instead."""
    for details, _, path in (record.partition("\t") for record in change.staged):
        if path == NAME:
            mode, blob = details.split()
            return _stored(Git(root), mode, blob, NAME) if int(mode) else b""
    return at_revision(root, change.head)


def _stored(git: Git, mode: str, blob: str, name: str) -> bytes:
    if not mode.startswith("100"):
        raise _link(name)
    with git.blobs() as read:
        return read(blob)


def _link(name: str) -> BadInput:
    return BadInput(f"{name}:1: the memory may not be a link. Put the file itself there.")


def parse(data: bytes, name: str = NAME) -> tuple[Entry, ...]:
    if len(data) > MAX_BYTES:
        raise BadInput(f"{name}:1: it is larger than {MAX_BYTES // 10**6} MB. Delete old entries.")
    text = yamlfile.text_of(data, name)
    if not re.search(r"^(?!---\s*$)\s*[^#\s]", text, re.MULTILINE):
        return ()
    return yamlfile.load(text, name, tuple[Entry, ...])


def with_entry(data: bytes, entry: Entry) -> bytes:
    """The file with one more entry at its end. Its comments and its line ends are kept."""
    before, text = parse(data), decode(data) or _HEADER
    given = {name: value for name, value in fields_of(entry).items() if value}
    added = yaml.dump([given], Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=96)
    text = f"{text.rstrip()}\n\n{added}"
    longer = text.replace("\n", "\r\n" if b"\r\n" in data else "\n").encode()
    try:
        fits = [one.key for one in parse(longer)] == [one.key for one in (*before, entry)]
    except BadInput:
        fits = False
    if not fits:
        raise BadInput(
            f"Cannot add to {NAME}. It must stay under {MAX_BYTES // 10**6} MB, and be a list "
            "whose entries each begin with `- ` at the start of a line."
        )
    return longer


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)
