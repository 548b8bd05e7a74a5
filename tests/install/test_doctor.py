import json
import os
import re
import shutil
from pathlib import Path

from loyal_critic.claude_home import TEAMS
from loyal_critic.config import user_folder
from loyal_critic.install import places, plugin
from support.claude_code import user_settings
from support.openai_api import configure_codex
from support.plugin import place_plugin
from support.script import cli


def doctor(folder):
    """The exit code, and each check's line."""
    done = cli("doctor", cwd=folder)
    assert not done.stderr
    rows = re.findall(r"^(ok|warn|fail) +(\S+) +(.*)$", done.stdout, re.MULTILINE)
    return done.returncode, {name: f"{status} {detail}" for status, name, detail in rows}


def only_on_path(folder, **scripts):
    for name, line in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (folder / name).chmod(0o755)
    os.environ["PATH"] = str(folder)


def test_a_sound_set_up_passes_and_asks_no_model(api, tmp_path):
    place_plugin()
    user_settings(env={TEAMS: "true"})
    configure_codex(api.url)
    status, found = doctor(tmp_path)
    assert status == 0
    assert "Claude Code 2." in found["client"]
    assert "its server starts" in found["plugin"]
    for name in ("sign-in", "plugin", "teams", "state", "git", "proofs", "config"):
        assert found[name].startswith("ok"), found
    assert found["codex"].startswith("ok" if shutil.which("codex") else "warn")
    assert not api.requests


def test_what_is_optional_only_warns_and_gives_the_fix(tmp_path):
    (tmp_path / ".claude/commands").mkdir(parents=True)
    (tmp_path / ".claude/commands/debate.md").write_text("Theirs.")
    only_on_path(tmp_path, git="echo git version 2.31.9")
    status, found = doctor(tmp_path)
    assert status == 0
    for name, fix in {
        "client": "install Claude Code",
        "plugin": "Run `loyal-critic install`",
        "names": "Type /loyal-critic:debate",
        "teams": "--enable-teams",
        "codex": "npm install",
        "git": "2.32 or later",
        "proofs": "apt install bubblewrap",
    }.items():
        assert found[name].startswith("warn")
        assert fix in found[name]


def test_each_thing_that_stops_a_council_fails_with_its_cause(tmp_path):
    del os.environ["ANTHROPIC_API_KEY"]
    plugin.place(places.plugin(), tmp_path / "gone/python")
    user_folder().mkdir()
    (user_folder() / "config.yaml").write_text("budget: lots\n")
    Path(os.environ["LOYAL_CRITIC_HOME"], "runs").write_text("A file.")
    status, found = doctor(tmp_path)
    assert status == 3
    for name, cause in {
        "sign-in": "not signed in",
        "plugin": "gone/python",
        "state": "LOYAL_CRITIC_HOME",
        "config": "config.yaml:1",
    }.items():
        assert found[name].startswith("fail")
        assert cause in found[name]


def test_a_plugin_of_another_version_is_noticed(tmp_path):
    manifest = place_plugin() / plugin.MANIFEST
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": "0.0.1"}))
    assert doctor(tmp_path)[1]["plugin"].startswith("warn The plugin is 0.0.1")
