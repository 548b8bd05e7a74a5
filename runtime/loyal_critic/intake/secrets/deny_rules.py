"""The files that Claude Code's settings forbid to read.

Every rule is in the syntax of Claude Code's `Read(...)`, in its absolute form (`//path`), so that
it means the same from any working folder.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from loyal_critic import claude_home
from loyal_critic.checkouts import main_checkout
from loyal_critic.core.errors import BadInput
from loyal_critic.intake.text import decode, read_capped

PROJECT_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")

MANAGED = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)


def users_rules(root: Path, cwd: Path) -> tuple[str, ...]:
    """The Read rules denied in the managed, user, project and local settings."""
    files = [
        MANAGED / "managed-settings.json",
        *sorted(MANAGED.glob("managed-settings.d/*.json")),
        claude_home.folder() / "settings.json",
        *(folder / name for folder in _starts(root, cwd) for name in PROJECT_SETTINGS),
        # A session keeps these in a worktree, which has no copy of the local file.
        *(main_checkout(root) / name for name in PROJECT_SETTINGS),
    ]
    return tuple(dict.fromkeys(rule for file in files for rule in rules_in(file, root, cwd)))


def rules_in(file: Path, root: Path, cwd: Path) -> Iterator[str]:
    """One settings file's rules."""
    try:
        content = read_capped(file) if file.is_file() else b""
    except OSError as error:
        raise _unreadable(str(file), error.strerror) from None
    for pattern in _denied_in(content, str(file)):
        yield from _anchored(pattern, _starts(root, cwd), file.parent)


def _starts(root: Path, cwd: Path) -> list[Path]:
    """Claude Code may have been started in any of these, and reads a relative rule from there."""
    return [folder for folder in (cwd, *cwd.parents) if folder.is_relative_to(root)]


def _denied_in(settings: bytes, name: str) -> list[str]:
    """The patterns of one settings file's Read rules."""
    try:
        parsed = json.loads((decode(settings) or "").strip() or "{}")
        rules = [rule.strip() for rule in (parsed.get("permissions") or {}).get("deny") or []]
    except json.JSONDecodeError as error:
        raise _unreadable(f"{name}:{error.lineno}", error.msg) from None
    except (AttributeError, TypeError, RecursionError):
        raise _unreadable(name, "permissions.deny is not a list of rules") from None
    found = (re.fullmatch(r"Read(?:\((.*)\))?", rule) for rule in rules)
    return [match[1] or "//**" for match in found if match]


def _anchored(pattern: str, starts: list[Path], beside: Path) -> Iterator[str]:
    """A rule in absolute form. Where it has several readings, all are denied."""
    if pattern.startswith("!"):
        return
    if pattern.startswith("//"):
        yield pattern
    elif pattern.startswith("~/"):
        yield from (_under(home, pattern[2:]) for home in (Path.home(), Path.home().resolve()))
    elif pattern.startswith("/"):
        own = [beside] if beside == claude_home.folder() else []
        yield from (_under(folder, pattern[1:]) for folder in (*starts, *own))
        if Path(pattern).is_relative_to(starts[-1]):
            yield f"/{pattern}"  # an absolute path typed with one slash
    else:
        pattern = pattern.removeprefix("./")
        if "/" not in pattern.removesuffix("/**").rstrip("/"):
            pattern = f"**/{pattern}"
        yield from (_under(folder, pattern) for folder in starts)


def _under(folder: Path, pattern: str) -> str:
    while pattern.startswith("../"):
        folder, pattern = folder.parent, pattern[3:]
    # "?" stands for any character that a pattern or a rule would read as syntax.
    literal = re.sub(r"[][*?\\(),]", "?", str(folder))
    return f"/{literal.rstrip('/')}/{pattern}"


def _unreadable(where: str, cause: str | None) -> BadInput:
    return BadInput(f"{where}: {cause}. Mend this file: it says which files must not be read.")
