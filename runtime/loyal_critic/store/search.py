"""Lists and searches runs without opening their logs.

An abstract is made again whenever its log has grown. Reading them needs only the standard library,
since importing more would cost as much as searching thousands of them.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from loyal_critic.state_folder import home
from loyal_critic.store.abstract import ABSTRACT, VERSION, Abstract, searchable
from loyal_critic.store.folder import LOG, ids


def matching(project: Path | None = None, search: str = "") -> Iterator[Abstract]:
    """Newest first. A project's runs include those of the worktrees that Claude Code made in it."""
    folder = str(home() / "runs")
    words = [_stem(word).encode(errors="replace") for word in searchable(search).split()]
    for id in ids():
        fields, text = _stored(f"{folder}/{id}") or _made(f"{folder}/{id}")
        if all(word in text for word in words):
            *head, conditions, decisions = json.loads(fields)
            abstract = Abstract._make((id, *head, tuple(conditions), tuple(decisions)))
            if project is None or _within(abstract.project, project):
                yield abstract


def _stem(word: str) -> str:
    """So that "sessions?" finds "session"."""
    word = word.strip("\"'“”‘’,?!.:;") or word
    return word.removesuffix("s") if len(word) > 3 else word


def _within(judged: str | None, project: Path) -> bool:
    return judged in (None, str(project)) or f"{judged}".startswith(f"{project}/.claude/worktrees/")


def _stored(folder: str) -> tuple[bytes, bytes] | None:
    with suppress(OSError, ValueError), open(f"{folder}/{ABSTRACT}", "rb", buffering=0) as file:  # noqa: PTH123
        head, fields, text, _ = file.read().split(b"\n")  # a torn one has fewer lines
        if head == b"%d %d" % (VERSION, os.stat(f"{folder}/{LOG}").st_size):  # noqa: PTH116
            return fields, text
    return None


def _made(folder: str) -> tuple[bytes, bytes]:
    from loyal_critic.store import abstracting
    from loyal_critic.store.run import Run

    _, fields, text, _ = abstracting.write(Run(Path(folder))).encode().split(b"\n")
    return fields, text
