"""The plugin's folder, with a receipt of hashes that tells its files from the user's edits."""

import hashlib
import json
import shlex
import shutil
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from loyal_critic.install import SetupFailed, environment, places

MANIFEST = ".claude-plugin/plugin.json"
HOOKS = "hooks/hooks.json"
RECEIPT = ".claude-plugin/receipt.json"


class Receipt(NamedTuple):
    python: Path | None  # None once uninstalled
    hashes: dict[str, str]


def receipt(folder: Path) -> Receipt | None:
    try:
        saved = json.loads((folder / RECEIPT).read_bytes())
        return Receipt(saved["python"] and Path(saved["python"]), dict(saved["sha256"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def check_free(folder: Path) -> None:
    taken = any(folder.iterdir()) if folder.is_dir() else folder.exists() or folder.is_symlink()
    if taken and not receipt(folder):
        raise SetupFailed(
            f"{folder} is not this installer's, so it stays as it is. Move it, then try again."
        )


def place(folder: Path, python: Path) -> list[str]:
    """Install or upgrade, all at once or not at all. Returns a note on each edited file."""
    check_free(folder)
    folder = folder.resolve()
    draft, former = (folder.with_name(f".{folder.name}.{age}") for age in ("new", "old"))
    folder.mkdir(parents=True, exist_ok=True)
    places.discard(draft)
    places.discard(former)
    try:
        shutil.copytree(folder, draft, symlinks=True)
        notes = _update(draft, python)
        folder.rename(former)
        draft.rename(folder)
    finally:
        if not folder.exists():
            former.rename(folder)
        places.discard(draft)
        places.discard(former)
    return notes


def remove(folder: Path) -> list[Path]:
    """Remove what was installed and is unchanged. Returns the files that stay."""
    if not (found := receipt(folder)):
        return []
    for name, digest in found.hashes.items():
        if _hash_of(folder / name) == digest:
            (folder / name).unlink()
    if (folder / MANIFEST).exists():
        _set_aside(folder / MANIFEST)  # or Claude Code would go on loading the plugin
    (folder / RECEIPT).unlink()
    for inner in (*sorted(folder.rglob("*"), reverse=True), folder):
        with suppress(OSError):
            inner.rmdir()
    kept = [path for path in sorted(folder.rglob("*")) if not path.is_dir()]
    if folder.exists() and any(folder.iterdir()):
        _write_receipt(folder, None, found.hashes)  # so that a later install knows the folder
    return kept


def files_for(python: Path) -> dict[str, bytes]:
    """The plugin's files, with this Python in place of whichever `python3` a project has."""
    files = places.files_in(places.pack(), MANIFEST, "skills", "agents", "hooks")
    manifest = json.loads(files[MANIFEST])
    del manifest["hooks"]  # they report on a marketplace's first start
    program, *arguments = environment.argv(python, "serve")
    manifest["mcpServers"]["runtime"] = {"command": program, "args": arguments}
    files[MANIFEST] = _json(manifest)
    hooks = json.loads(files[HOOKS])
    for rule in chain.from_iterable(hooks["hooks"].values()):
        for hook in rule["hooks"]:
            hook["command"] = shlex.quote(str(python)) + hook["command"].removeprefix("python3")
    files[HOOKS] = _json(hooks)
    return files


def _update(folder: Path, python: Path) -> list[str]:
    old = found.hashes if (found := receipt(folder)) else {}
    files, notes = files_for(python), []
    new = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    for name in sorted(old | new):
        path, now = folder / name, _hash_of(folder / name)
        edited = now not in (None, old.get(name), new.get(name))
        if edited and old.get(name) == new.get(name):
            notes.append(f"Kept your edit of {name}.")
            continue
        if edited:
            notes.append(f"{name} has changed. Your edit is beside it, as {_set_aside(path).name}.")
        if name in files:
            places.write(path, files[name], 0o755 if files[name].startswith(b"#!") else 0o644)
        else:
            path.unlink(missing_ok=True)
    _write_receipt(folder, python, new)
    return notes


def _set_aside(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.yours{n or ''}") for n in count())
    return path.rename(next(name for name in names if not name.exists()))


def _write_receipt(folder: Path, python: Path | None, hashes: dict[str, str]) -> None:
    places.write(folder / RECEIPT, _json({"python": python and str(python), "sha256": hashes}))


def _hash_of(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def _json(value: object) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"
