"""Git, run so that it starts nothing that the repository configures and writes nothing to it.

Only plumbing commands touch the repository: they ignore the settings for colour, prefixes,
external diffs and textconv. The user's config stays on, for safe.directory, ignores and attributes.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.intake.text import MAX_BYTES, encodable

NO_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

_NO_ENV: Mapping[str, str] = MappingProxyType({})
_KEPT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_QUIET = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",  # a partial clone would run its remote's commands
    "GIT_ALLOW_PROTOCOL": "",  # the same, for a git too old for the line above
    "GIT_ATTR_NOSYSTEM": "1",
    "LC_ALL": "C",
}
_SETTINGS = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.splitIndex": "false",
    "core.safecrlf": "false",
}


class Stored(NamedTuple):
    """What a revision has at one path."""

    mode: str
    kind: str  # "blob", or "commit" for a submodule
    id: str


class Git:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._settings = dict(_SETTINGS)

    def disarm_filters(self) -> set[str]:
        """Needed before git compares working files, which it would first pass through them.

        Returns the names of the filters that are defined.
        """
        version = re.findall(r"\d+", self.ask("version"))
        if tuple(map(int, version[:2])) < (2, 32):  # it would ignore the settings made here
            raise BadInput("This git is too old to read a change safely. Install 2.32 or later.")
        found = self.run("config", "-z", "--name-only", "--get-regexp", r"^filter\.", ok=(0, 1))
        keys = fields(found)
        self._settings |= dict.fromkeys(keys, "")
        return {key.removeprefix("filter.").rpartition(".")[0] for key in keys}

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        ok: tuple[int, ...] = (0,),
        env: Mapping[str, str] = _NO_ENV,
    ) -> bytes:
        with self._start(args, env) as process:
            output, errors = process.communicate(stdin)
        if process.returncode not in ok:
            cause = errors.decode(errors="replace").strip()
            raise BadInput(f"git could not read the project: {cause}")
        return output

    def ask(self, *args: str) -> str:
        """A one-line answer, empty for "no"."""
        return os.fsdecode(self.run(*args, ok=(0, 1))).strip()

    def fetch(self, url: str, *refspecs: str) -> None:
        """Those commits alone, signed in as gh is. Only ever into a repository that we made."""
        own = ("GIT_SSL_", "GIT_SSH", "GIT_PROXY_", "GIT_HTTP_")
        env = {name: value for name, value in os.environ.items() if name.startswith(own)}
        env |= {"GIT_ALLOW_PROTOCOL": "https:ssh", "GIT_TERMINAL_PROMPT": "0"}
        settings = ["credential.helper=", "credential.helper=!gh auth git-credential"]
        settings += ["http.lowSpeedLimit=1", "http.lowSpeedTime=120"]  # or a stall never ends
        options = ("--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules")
        command = (*(arg for one in settings for arg in ("-c", one)), "fetch", *options)
        with self._start((*command, "--", url, *refspecs), env) as process:
            cause = process.communicate()[1].decode(errors="replace").strip()
        if process.returncode:
            raise NoVerdict(f"git could not fetch the change from {url}: {cause}")

    def files_at(self, revision: str, *under: str) -> dict[str, Stored]:
        """By path, all of a revision's files, or those under some paths."""
        listing = self.run("ls-tree", "-r", "-z", "--end-of-options", revision, *under)
        return {path: Stored(*details) for details, path in records(listing)}

    def attributes(
        self, paths: Iterable[str], *names: str, at: str = ""
    ) -> dict[tuple[str, str], str]:
        """By path and name, as the working tree sets them, or a revision."""
        asked, options = terminated(paths), ("-z", "--stdin", *names)
        if at:
            with scratch() as folder:
                env = {"GIT_INDEX_FILE": str(folder / "index")}
                self.run("-c", "core.sparseCheckout=false", "read-tree", at, env=env)
                found = fields(self.run("check-attr", "--cached", *options, stdin=asked, env=env))
        else:
            found = fields(self.run("check-attr", *options, stdin=asked))
        return {(found[n], found[n + 1]): found[n + 2] for n in range(0, len(found), 3)}

    @contextmanager
    def blobs(self) -> Iterator[Callable[[str], bytes]]:
        """Reads any number of blobs by id with one process, each up to just past the limit."""
        with self._start(("cat-file", "--batch"), _NO_ENV) as process:
            assert process.stdin and process.stdout
            requests, answers = process.stdin, process.stdout

            def read(blob: str) -> bytes:
                requests.write(f"{blob}\n".encode())
                requests.flush()
                header = answers.readline().split()
                if len(header) != 3:
                    raise BadInput(
                        f"This clone lacks the object {blob}. If it is a partial clone, run"
                        " `git diff` against the base once to fetch what is missing."
                    )
                size = int(header[2])
                data = answers.read(min(size, MAX_BYTES + 1))
                for left in range(size + 1 - len(data), 0, -MAX_BYTES):
                    answers.read(min(left, MAX_BYTES))
                return data

            yield read

    def _start(self, args: tuple[str, ...], extra: Mapping[str, str]) -> subprocess.Popen[bytes]:
        env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _KEPT}
        env |= {**_QUIET, "GIT_CEILING_DIRECTORIES": str(self.root.parent), **extra}
        # Unlike -c, this form takes a key with "=" in it, as a filter's name may have.
        env["GIT_CONFIG_COUNT"] = str(len(self._settings))
        for n, (key, value) in enumerate(self._settings.items()):
            env |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
        command = ["git", "-C", str(self.root), "--no-pager", "--work-tree=.", *args]
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=pipe)
        except OSError as error:
            cause = encodable(error.strerror or "")
            raise BadInput(f"git did not start ({cause}). Install git 2.32 or later.") from None


@contextmanager
def scratch() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="loyal-critic-") as folder:
            yield Path(folder).resolve()
    except OSError as error:
        cause = f"Cannot compare the files in a temporary folder: {error.strerror}."
        raise NoVerdict(f"{cause} Free some space, or set TMPDIR.") from None


def fields(output: bytes) -> list[str]:
    """The fields of a command's -z output."""
    return os.fsdecode(output).split("\0")[:-1]


def records(output: bytes) -> Iterator[tuple[list[str], str]]:
    """Of a -z listing of files, the words before each tab and the path after it."""
    for record in fields(output):
        details, path = record.split("\t", 1)
        yield details.split(), path


def terminated(items: Iterable[str], end: str = "\0") -> bytes:
    """A command's -z input."""
    return os.fsencode("".join(item + end for item in items))
