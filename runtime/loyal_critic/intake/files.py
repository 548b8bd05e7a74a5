"""The files that a user names."""

import os
import re
from pathlib import Path
from typing import BinaryIO

from loyal_critic import claude_home
from loyal_critic.core.errors import BadInput
from loyal_critic.intake.project import Project
from loyal_critic.intake.secrets import by_content
from loyal_critic.intake.text import (
    MAX_BYTES,
    Allowance,
    encodable,
    exact,
    has_stray_bytes,
    read_capped,
    tidy,
)

STDIN = "stdin"


def read_stdin(stdin: BinaryIO | None) -> bytes:
    if stdin is None or stdin.isatty():
        raise BadInput("'-' means standard input, but nothing is piped in. Name a file instead.")
    return stdin.read(MAX_BYTES + 1)


def locate(project: Project, given: str, *, confined: bool) -> Path:
    """The file that a path names, if it may be read."""
    shown = encodable(given)
    if not given or re.search("[\0\ud800-\udc7f\udd00-\udfff]", given):  # no system can open it
        raise BadInput(f"{shown!r} is not a file's name. Give the path of a file.")
    path = project.cwd / given
    if given.startswith("~") and not os.path.lexists(path):
        path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path's raises on an unknown user)
    if confined and not os.path.lexists(path):
        path = project.root / given  # a model names files from the root
    real = Path(os.path.realpath(path))
    plans = Path(os.path.realpath(claude_home.folder() / "plans"))
    if confined and not (real.is_relative_to(project.root) or real.is_relative_to(plans)):
        raise BadInput(f"{shown} is outside the project. Copy it in, or pass its text.")
    if project.withholds(path) or project.withholds(real):
        raise BadInput(
            f"{shown} is a secret file, or denied in Claude Code's settings, so no model may read"
            " it. Name a copy with the secrets taken out."
        )
    if os.path.isdir(real):  # noqa: PTH112 (Path's raises on a name that is too long)
        raise BadInput(f"{shown} is a folder. Name the files in it, or use --diff for changes.")
    # A pipe is welcome from a shell, as in --file <(git diff), but not from the project.
    is_pipe = not confined and path.parts[1:2] in (("dev",), ("proc",)) and path.is_fifo()
    if os.path.exists(path) and not (path.is_file() or is_pipe):  # noqa: PTH110
        raise BadInput(f"{shown} is not an ordinary file. Save its text to a file and name that.")
    return path


def read_document(path: Path) -> str:
    shown = encodable(str(path))
    return as_document(as_text(read_bytes(path, shown), shown, Allowance()), shown)


def read_bytes(path: Path, shown: str) -> bytes:
    try:
        return read_capped(path)
    except OSError as error:
        raise BadInput(f"Cannot read {shown}: {error.strerror}. Check the path.") from None


def as_document(text: str, shown: str) -> str:
    if has_stray_bytes(text):
        raise BadInput(f"{shown} is text in an older encoding. Save it as UTF-8 text.")
    if by_content.is_private_key(text):
        raise BadInput(f"{shown} is a private key, so no model may read it. Name another file.")
    return tidy(text)


def as_text(data: bytes, shown: str, allowance: Allowance) -> str:
    allowance.take(size=len(data))
    text = exact(data)
    if text is None:
        raise BadInput(f"{shown} is binary, or UTF-16 with no mark. Save it as UTF-8 text.")
    if not text.strip():
        raise BadInput(f"{shown} is empty. Save it first, or name another file.")
    return text
