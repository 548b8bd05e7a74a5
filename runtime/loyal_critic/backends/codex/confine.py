"""The command line that confines Codex to what one seat may see."""

import base64
import glob
import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from loyal_critic.backends.codex import view
from loyal_critic.backends.codex.home import Home
from loyal_critic.core.calls import Call, CallFailed, Setting

_FEATURES_OFF = """
    apps browser_use computer_use daemon_auto_start goals hooks image_generation memories
    multi_agent_v2 plugins shell_snapshot sleep_tool tool_suggest unbounded_connection_retries
    view_image workspace_dependencies
"""
_ALWAYS = {
    "approval_policy": "never",
    "default_permissions": "seat",
    "allow_login_shell": False,
    "shell_environment_policy.inherit": "core",  # hides API keys from the shell
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "agents.enabled": False,
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    # Unlike --disable, these stay valid when a release drops the feature.
    **{f"features.{feature}": False for feature in _FEATURES_OFF.split()},
}


def readable(setting: Setting) -> list[Path]:
    folders = (setting.readable_project, setting.readable_overflow)
    return [Path(folder).resolve() for folder in folders if folder]


def arguments(call: Call, home: Home, tools: Sequence[str], scratch: Path) -> list[str]:
    """Codex starts in `scratch`, so that nothing in the project is found as its configuration."""
    setting = call.setting
    (scratch / "system.md").write_text(_instructions(call), "utf-8", newline="")
    (scratch / "schema.json").write_text(json.dumps(setting.schema), "utf-8")
    (scratch / "work").mkdir()
    if setting.source == "project":  # a resumed thread remembers only this relative name
        view.copy(setting, home.path, scratch / "work/project")
    config = {
        **home.config,
        **_ALWAYS,
        "model_instructions_file": str(scratch / "system.md"),
        "skills.config": [{"path": path, "enabled": False} for path in home.skills()],
        "web_search": "live" if setting.source == "web" else "disabled",
        "features.shell_tool": bool(readable(setting)),
        # Also with no shell: apply_patch could otherwise test what any file holds.
        "permissions.seat.filesystem": _filesystem(setting, tools, scratch / "work"),
    }
    if setting.model:
        config["model"] = setting.model
    if setting.effort:
        config["model_reasoning_effort"] = setting.effort
    return [
        *("exec", "--json", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules"),
        *("--cd", str(scratch / "work"), "--output-schema", str(scratch / "schema.json")),
        *(f"--config={key}={_toml(value)}" for key, value in config.items()),
        *(["--ephemeral"] if call.thread is None else []),
        *(["resume"] if call.thread else []),
        *(f"--image={name}" for name in _saved_pictures(setting, scratch)),
        *("--", *filter(None, [call.thread]), "-"),
    ]


def _saved_pictures(setting: Setting, scratch: Path) -> Iterator[Path]:
    for number, picture in enumerate(setting.pictures, 1):
        file = scratch / f"{number}.{picture.media_type.removeprefix('image/')}"
        file.write_bytes(base64.b64decode(picture.data))
        yield file


def _instructions(call: Call) -> str:
    setting = call.setting
    notes = ["Nobody can answer questions. Personal instructions in AGENTS.md do not apply here."]
    if setting.source == "project":
        notes.append(
            "The project is in the folder `project`. Read it with the shell, and cite paths"
            " relative to that folder."
        )
    if setting.readable_overflow:
        notes.append(
            f"To read a part in {Path(setting.overflow).resolve()}, `cat` it alone in its command,"
            " with room for 15,000 tokens of output: a part read any other way counts as unread."
        )
    if readable(setting) or setting.source == "web":
        notes.append(f"Keep look-ups few: an answer that takes over {call.timeout:g} s is lost.")
    return "\n\n".join((setting.system, *notes))


def _filesystem(setting: Setting, tools: Sequence[str], cwd: Path) -> dict[str, str]:
    if not readable(setting):
        return {os.devnull: "read"}  # an empty profile would draw a warning
    folders = [cwd, *([Path(setting.overflow).resolve()] if setting.overflow else [])]
    for folder in folders:
        if glob.escape(str(folder)) != str(folder) or "]" in str(folder):
            raise CallFailed(
                "other",
                f"Codex cannot be confined to {folder}: it takes * ? [ ] in a path for a pattern."
                " Rename the folder, or name another model.",
            )
    access = dict.fromkeys((":minimal", *tools, *map(str, folders)), "read")
    if sys.platform == "linux" and not any(path.startswith("/etc") for path in access):
        access["/etc"] = "deny"  # part of :minimal, and no tool that reads text needs it
    return access


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(k)}={_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
