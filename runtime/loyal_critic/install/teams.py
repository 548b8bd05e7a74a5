"""The flag in Claude Code's settings that live debates need."""

import codecs
import json
import os
import re
import stat
from pathlib import Path
from typing import Any

from loyal_critic import claude_home
from loyal_critic.claude_home import TEAMS
from loyal_critic.install import SetupFailed, places


def is_on(settings: dict[str, Any], environ: dict[str, str]) -> bool:
    return claude_home.is_on(settings.get("env", {}).get(TEAMS, environ.get(TEAMS)))


def read() -> dict[str, Any]:
    path = _path()
    try:
        settings = json.loads(_bytes(path).decode("utf-8-sig").strip() or "{}")
    except ValueError as error:
        raise SetupFailed(f"{path} is not valid JSON: {error}. Mend it, then try again.") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("env", {}), dict):
        raise SetupFailed(f"{path} and its env must be JSON objects. Mend it, then try again.")
    return settings


def enable() -> None:
    """Everything else stays: other settings, a link to the file, its mode and its layout."""
    settings, path = read(), _path().resolve()
    if is_on(settings, {}):
        return
    if path.exists() and not os.access(path, os.W_OK):
        raise SetupFailed(f'{path} is read-only. Add "{TEAMS}": "1" to its "env" yourself.')
    settings.setdefault("env", {})[TEAMS] = "1"
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600
    places.write(path, _laid_out_like(_bytes(path), settings), mode)


def _laid_out_like(old: bytes, settings: dict[str, Any]) -> bytes:
    indent = re.search(rb'^[ \t]+(?=")', old, re.MULTILINE)
    text = json.dumps(settings, indent=indent[0].decode() if indent else 2, ensure_ascii=False)
    lines = f"{text}\n".encode(errors="backslashreplace")
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    return mark + (lines.replace(b"\n", b"\r\n") if b"\r\n" in old else lines)


def _path() -> Path:
    return claude_home.folder() / "settings.json"


def _bytes(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""
