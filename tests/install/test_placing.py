"""What an install does to the user's own files, shown without building an environment."""

import codecs
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain
from pathlib import Path

import pytest
from click.testing import CliRunner
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from loyal_critic import claude_home
from loyal_critic.claude_home import TEAMS
from loyal_critic.cli import cli
from loyal_critic.install import SetupFailed, command, environment, places, plugin, teams
from support.installing import checkout, environments, install_py, run
from support.plugin import ROOT

SKILL = "skills/council/SKILL.md"


@pytest.fixture(autouse=True)
def pack(tmp_path, monkeypatch):
    """The plugin's files, for a test to change. The route tests show that this Python starts."""
    source = checkout(tmp_path / "ours", (".claude-plugin", "skills", "agents", "hooks"))
    monkeypatch.setattr(places, "pack", lambda: source)
    monkeypatch.setattr(environment, "check_starts", lambda python: None)
    others = [path for path in os.get_exec_path() if not shutil.which("loyal-critic", path=path)]
    os.environ["PATH"] = os.pathsep.join(others)
    return source


def install(*options, status=0):
    result = CliRunner().invoke(cli, ["install", *options], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def put(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def everything():
    return places.files_in(claude_home.folder().parent, "claude", "home")


def test_installing_twice_is_installing_once_and_uninstalling_leaves_nothing():
    settings = put(claude_home.folder() / "settings.json", '{ "model":"opus" }')
    before = everything()
    install()
    once = everything()
    install()
    assert everything() == once != before
    assert settings.read_text() == '{ "model":"opus" }'
    install("--uninstall")
    assert everything() == before
    assert not places.plugin().exists()
    assert not places.data().parent.exists()
    assert "No plugin of ours" in install("--uninstall")


def test_the_server_and_the_hooks_use_the_installed_python_whatever_its_path():
    python = Path("/it's a $HOME/bin/python")
    files = plugin.files_for(python)
    assert json.loads(files[plugin.MANIFEST])["mcpServers"]["runtime"]["command"] == str(python)
    events = json.loads(files[plugin.HOOKS])["hooks"].values()
    hooks = [hook for event in events for rule in event for hook in rule["hooks"]]
    assert {shlex.split(hook["command"])[0] for hook in hooks} == {str(python)}
    assert command.place(places.command(), python)
    assert command.python_of(places.command()) == python


@pytest.mark.parametrize("name", ["SKILL.md", plugin.MANIFEST])
def test_a_folder_that_the_installer_did_not_make_is_never_touched(source, name):
    put(places.plugin() / name, "Someone else's.")
    before = everything()
    said = install_py(source, status=1)
    assert "is not this installer's" in said
    assert "Building" not in said
    install("--uninstall")
    assert everything() == before


def test_each_name_clash_is_reported_with_what_to_type_instead(tmp_path):
    theirs = put(claude_home.folder() / "skills/debate/SKILL.md", "Theirs.")
    put(claude_home.folder() / "skills/roast/SKILL.md", '\ufeff---\r\nname: "grill"\r\n---\r\n')
    put(claude_home.folder() / "skills/other/SKILL.md", "---\nname: other\n---\nname: council\n")
    said = install()
    assert f"/debate is also the name of {theirs}. Type /loyal-critic:debate" in said
    assert "Type /loyal-critic:grill" in said
    assert "loyal-critic:council" not in said
    assert theirs.read_text() == "Theirs."

    put(tmp_path / "pack/commands/council.md")
    listed = {id: [{"installPath": str(tmp_path / "pack")}] for id in ("a@b", "loyal-critic@b")}
    put(claude_home.folder() / "plugins/installed_plugins.json", json.dumps({"plugins": listed}))
    said = install()
    assert "Type /loyal-critic:council" in said
    assert "claude plugin uninstall loyal-critic@b" in said


def test_another_program_of_the_same_name_stays_and_ours_can_still_be_typed():
    put(places.command(), "#!/bin/sh\necho theirs\n")
    typed = install().partition("Type this instead: ")[2].splitlines()[0]
    assert "loyal-critic, version" in run("sh", "-c", f"{typed} --version")
    install("--uninstall")
    assert places.command().read_text() == "#!/bin/sh\necho theirs\n"


def test_path_is_mentioned_only_when_the_name_would_not_reach_the_command(tmp_path):
    assert "is not on PATH" in install()
    os.environ["PATH"] += f":{places.command().parent}"
    assert "PATH" not in install()
    put(tmp_path / "loyal-critic").chmod(0o755)
    os.environ["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    assert f"runs {tmp_path}/loyal-critic. Type {places.command()} for this one" in install()


def test_edits_outlive_an_upgrade_and_an_uninstall(pack):
    put(pack / "skills/council/OLD.md")
    install()
    edited, added = put(places.plugin() / SKILL, "Mine."), put(places.plugin() / "notes.md")
    assert f"Kept your edit of {SKILL}" in install()
    assert edited.read_text() == "Mine."

    (pack / "skills/council/OLD.md").unlink()
    put(pack / SKILL, "The next version.")
    assert "SKILL.md.yours" in install()
    assert {path.name: path.read_text() for path in edited.parent.iterdir()} == {
        "SKILL.md": "The next version.",
        "SKILL.md.yours": "Mine.",
    }

    put(edited, "Mine again.")
    put(places.plugin() / plugin.MANIFEST, "{}")
    put(places.command(), places.command().read_text() + "# Mine.\n")
    said = install("--uninstall")
    for path in (edited, added, places.command(), places.plugin() / f"{plugin.MANIFEST}.yours"):
        assert path.exists()
        assert f"Kept {path}," in said
    assert not (places.plugin() / "hooks").exists()
    install()
    assert edited.read_text() == "Mine again."


def test_an_upgrade_that_fails_midway_leaves_the_old_plugin_whole(pack, monkeypatch):
    install()
    before, write = everything(), places.write
    put(pack / SKILL, "The next version.")

    def write_until_full(path, *rest):
        if path.name == "receipt.json":
            raise OSError(28, "No space left on device")
        write(path, *rest)

    monkeypatch.setattr(places, "write", write_until_full)
    assert "No space left on device" in install(status=1)
    assert everything() == before


def test_an_environment_stays_while_any_config_folder_uses_it(tmp_path, monkeypatch):
    for name in ("work", "play"):
        python = put(places.data() / "environments" / name / "bin/python")
        monkeypatch.setattr(sys, "executable", str(python))
        os.environ["CLAUDE_CONFIG_DIR"] = str(tmp_path / name)
        install()
    assert len(environments(places.data())) == 2
    assert "Kept the command" in install("--uninstall")
    assert command.python_of(places.command()).exists()
    os.environ["CLAUDE_CONFIG_DIR"] = str(tmp_path / "work")
    install("--uninstall")
    assert not places.data().exists()


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_enabling_teams_adds_one_line_to_a_linked_settings_file(tmp_path, mark, newline):
    def saved(added):
        lines = ["{", '\t"z": "é\\ud800",', '\t"env": {', f'\t\t"A": "b"{added}', "\t}", "}", ""]
        return mark + "\n".join(lines).replace("\n", newline).encode()

    real, link = tmp_path / "dotfiles.json", claude_home.folder() / "settings.json"
    real.write_bytes(saved(""))
    real.chmod(0o640)
    link.symlink_to(real)
    install("--enable-teams")
    assert real.read_bytes() == saved(f',\n\t\t"{TEAMS}": "1"')
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("text", [None, "", json.dumps({"env": {TEAMS: "0"}})])
def test_enabling_teams_works_with_missing_empty_or_contrary_settings(text):
    if text is not None:
        put(claude_home.folder() / "settings.json", text)
    install("--enable-teams")
    assert teams.read() == {"env": {TEAMS: "1"}}


@pytest.mark.parametrize("text", ['{"a": 1,}', "// note\n{}", "[]", '{"env": []}'])
def test_settings_that_cannot_be_read_are_named_and_nothing_changes(text):
    settings = put(claude_home.folder() / "settings.json", text)
    before = everything()
    assert str(settings) in install("--enable-teams", status=1)
    assert everything() == before


@pytest.mark.parametrize("helper", ["python3.12", "python3", "uv", None])
def test_an_old_python_hands_over_to_a_newer_one_or_says_which_is_needed(source, tmp_path, helper):
    folder = tmp_path / "bin"
    put(folder / "python3.11", "#!/bin/sh\nexit 127\n").chmod(0o755)  # a version manager's stub
    if helper == "uv":  # which has no Python until it is asked for one
        has = f"test -e {tmp_path}/has && echo {sys.executable}"
        uv = f'#!/bin/sh\ncase "$2" in install) : > {tmp_path}/has;; find) {has};; esac\n'
        put(folder / "uv", uv).chmod(0o755)
    elif helper:
        (folder / helper).symlink_to(sys.executable)
    posing = "import runpy, sys; sys.version_info = (3, 9, 6); "
    posing += "runpy.run_path('install.py', run_name='__main__')"
    argv = (sys.executable, "-c", posing, "--uninstall")
    said = run(*argv, cwd=source, env={"PATH": str(folder)}, status=0 if helper else 1)
    assert ("No plugin of ours" if helper else "needs Python 3.11 or later") in said


@pytest.mark.parametrize("minor", [8, 9])
def test_a_first_start_on_a_real_old_python_says_why_it_cannot_go_on(source, tmp_path, minor):
    asked = ["env", f"python3.{minor}", "-c", "import sys; print(sys.executable, end='')"]
    if not (old := subprocess.run(asked, capture_output=True, text=True).stdout):
        pytest.skip(f"python3.{minor} is not on PATH")
    env = {"PATH": str(tmp_path), "CLAUDE_PLUGIN_DATA": str(tmp_path / "data")}
    launcher = (old, "-I", source / ".claude-plugin/launch.py")
    assert "needs Python 3.11" in run(old, source / "install.py", env=env, status=1)
    assert "needs Python 3.11" in run(*launcher, "build", env=env, status=1)
    assert "needs Python 3.11" in json.loads(run(*launcher, "announce", env=env))["systemMessage"]


def test_a_python_without_venv_is_told_what_to_install(source, tmp_path, monkeypatch):
    said = "import sys; sys.exit(sys.executable + ': No module named venv')"
    stripped = put(tmp_path / "python3", f'#!/bin/sh\nexec {sys.executable} -c "{said}"\n')
    stripped.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(stripped))
    with pytest.raises(SetupFailed, match="apt install python3-venv"):
        environment.build(source, environment.python_for(source, places.data()))
    assert not environments(places.data())


def test_every_dependency_is_pinned():
    def names(requirements):
        return {re.match(r"[\w.-]*", line)[0].lower().replace("_", "-") for line in requirements}

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = names(chain(project["dependencies"], *project["optional-dependencies"].values()))
    assert needed - names((ROOT / "constraints.txt").read_text().splitlines()) == {"loyal-critic"}


def test_all_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = {
        Requirement(r).name for r in project["dependencies"] + extras["openai"] + extras["bench"]
    }
    code = "\n".join(path.read_text() for path in ROOT.glob("runtime/**/*.py"))
    imported = set(re.findall(r"(?m)^ *(?:import|from(?= \S+ import)) (\w+)", code))
    owners = packages_distributions()
    for module in imported - sys.stdlib_module_names - {"loyal_critic"}:
        assert set(map(canonicalize_name, owners[module])) & declared, module


def test_uninstall_takes_no_other_option(source):
    assert "no other option" in install("--uninstall", "--enable-teams", status=2)
    assert "no other option" in install_py(source, "--uninstall", "--demo", status=2)
