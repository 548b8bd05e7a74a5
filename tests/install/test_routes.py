"""Each way to install ends in a real council, held outside the checkout."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from loyal_critic import claude_home, store
from loyal_critic.config import user_folder
from loyal_critic.install import command, environment, in_use, places, teams
from support import wait_until
from support.claude_code import headless, processes
from support.installing import (
    LIBRARIES,
    QUESTION,
    assert_a_plan_is_screened,
    assert_only_the_verdict_reached_the_lead,
    assert_verdict,
    borrowing,
    checkout,
    council_model,
    environments,
    install_py,
    run,
)

pytestmark = [pytest.mark.timeout(600), pytest.mark.usefixtures("pip")]


def convene(api, project):
    """Type /council. The server must be a child of Claude Code, with no launcher between."""
    parents = []

    def model(request):
        if request.is_structured and not parents:
            running = processes()
            server = next(pid for pid, argv in running.items() if "serve" in argv)
            stat = Path(f"/proc/{server}/stat").read_text().rpartition(")")[2]
            parents.append(running[int(stat.split()[1])])
        return council_model(request)

    api.model = model if sys.platform == "linux" else council_model
    done = headless(f"/council {QUESTION}", cwd=project, env={"PYTHONPATH": "."})
    assert_verdict(done.stdout + done.stderr)
    assert_only_the_verdict_reached_the_lead(api)
    assert all(Path(argv[0]).name == "claude" for argv in parents)


def pip_install(folder, requirement, has_libraries=False):
    venv.create(folder, symlinks=True)
    if has_libraries:
        (next(folder.glob("lib/*/site-packages")) / "libraries.pth").write_text(LIBRARIES)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", requirement)
    return folder / "bin/loyal-critic"


def test_install_py_gives_a_council_that_outlives_the_checkout_and_upgrades(
    api, project, source, tmp_path
):
    os.environ["XDG_DATA_HOME"] = str(tmp_path / "it's my data")
    elsewhere = (f for f in os.get_exec_path() if not shutil.which("loyal-critic", path=f))
    os.environ["PATH"] = os.pathsep.join(elsewhere)  # the tests' own environment may be active
    said = install_py(source, cwd=project)
    assert f"{places.command().parent} is not on PATH" in said
    [first] = environments(places.data())
    built = (first / "pyvenv.cfg").stat().st_mtime_ns
    again = install_py(source, "--demo", "--enable-teams", "--plan-gate", cwd=project)
    assert "Building" not in again
    assert "This is a recording" in again
    assert "Council composition" in again
    assert teams.is_on(teams.read(), {})
    assert (first / "pyvenv.cfg").stat().st_mtime_ns == built

    shutil.rmtree(source)
    convene(api, project)
    stored = store.find("last")
    assert_a_plan_is_screened(places.plugin(), project)
    config = user_folder() / "config.yaml"
    config.parent.mkdir()
    config.write_text("budget: 2\n")

    newer = borrowing(checkout(tmp_path / "newer"))
    failed_upgrade_changes_nothing(newer, first)
    upgrade_spares_a_running_server(newer, first)
    assert_verdict(run(places.command(), "show", stored.id, cwd=project, status=1))

    run(places.command(), "install", "--uninstall")
    assert not any(path.exists() for path in (places.plugin(), places.command(), places.data()))
    assert stored.read()
    assert config.read_text() == "budget: 2\n"


def failed_upgrade_changes_nothing(newer, first):
    before = places.files_in(claude_home.folder(), "skills")
    (newer / "skills/council/NEW.md").write_text("New in this version.")
    venv.create(newer.parent / "no-pip", symlinks=True)  # so the environment needs its own
    python = newer.parent / "no-pip/bin/python"
    said = run(python, newer / "install.py", status=1, env={"PIP_FIND_LINKS": ""})
    assert "The download failed" in said
    assert "Traceback" not in said
    assert environments(places.data()) == [first]
    assert places.files_in(claude_home.folder(), "skills") == before
    assert "loyal-critic, version" in run(places.command(), "--version")


def upgrade_spares_a_running_server(newer, first):
    argv = environment.argv(first / "bin/python", "serve")
    with subprocess.Popen(argv, stdin=subprocess.PIPE):
        wait_until(lambda: in_use.is_held(first))
        install_py(newer)
        assert first.exists()
    assert (places.plugin() / "skills/council/NEW.md").exists()
    run(places.command(), "install")
    assert (
        environments(places.data()) == [command.python_of(places.command()).parents[1]] != [first]
    )


def test_a_wheel_carries_the_plugin_and_declares_all_that_a_council_needs(
    api, project, wheelhouse, tmp_path
):
    installed = pip_install(tmp_path / "venv", next(wheelhouse.glob("loyal_critic-*.whl")))
    run(installed, "install", cwd=project)
    shipped = places.files_in(wheelhouse / "source", "skills", "agents", "hooks")
    assert places.files_in(places.plugin(), "skills", "agents", "hooks").keys() == shipped.keys()
    convene(api, project)


def test_pip_installs_from_a_git_url(api, project, source, tmp_path):
    for step in (("init",), ("add", "."), ("commit", "-m", "All")):
        run("git", *step, cwd=source)
    installed = pip_install(tmp_path / "venv", f"git+{source.as_uri()}", has_libraries=True)
    shutil.rmtree(source)
    run(installed, "install")
    convene(api, project)
