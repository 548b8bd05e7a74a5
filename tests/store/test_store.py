import json
import os
import resource
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from loyal_critic import state_folder, store
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.events import Stopped
from support.script import BLOCKED, PLAN, QUIET, cli, convened, hold, scripted


@pytest.fixture
def council(tmp_path):
    (tmp_path / "plan.md").write_text(PLAN)
    return ["council", "--file", "plan.md", "--format", "json", *scripted(tmp_path, BLOCKED)]


def test_a_run_is_private_and_its_log_holds_the_cited_excerpt(tmp_path, council):
    cli(*council, cwd=tmp_path)
    run = store.find("last")
    for path in (run.folder.parent, run.folder, *run.folder.iterdir()):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path
    (tmp_path / "plan.md").unlink()
    assert "Keys are named" in run.read().claims["C1"].evidence.excerpt
    assert {json.loads(line)["v"] for line in (run.folder / store.LOG).open()} == {2}


def test_a_run_is_found_by_its_id_a_unique_prefix_or_last(tmp_path):
    first, second = convened(tmp_path), convened(tmp_path)
    assert store.find("last").id == second.id
    assert store.find(first.id[:-1]).id == store.find(first.id[-6:]).id == first.id
    for name, cause in ((first.id[:2], "2 runs match"), ("../x", "no run"), ("", "no run")):
        with pytest.raises(BadInput, match=cause):
            store.find(name)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"event":"dreamt","v":3}', "newer loyal-critic (log version 3"),
        ('{"event":"stopped","v":1}', "damaged at line 2"),
        ("\0\0\0", "damaged at line 2"),
    ],
)
def test_a_log_that_cannot_be_read_is_named_and_left_as_it_is(tmp_path, line, message):
    log = convened(tmp_path).folder / store.LOG
    log.write_text(log.read_text() + line + "\n")
    before = log.read_bytes()
    done = cli("resume", "last", "--format", "json", cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["outcome"]) == (3, None)
    assert message in done.stderr
    assert log.read_bytes() == before
    assert "unreadable" in cli("runs", cwd=tmp_path).stdout


def test_a_disk_that_fills_up_midway_gives_the_cause_and_loses_nothing(tmp_path, council):
    cli(*council, cwd=tmp_path)
    room = (store.find("last").folder / store.LOG).stat().st_size * 2 // 3

    def nearly_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    done = cli(*council, cwd=tmp_path, preexec_fn=nearly_full)
    stopped = json.loads(done.stdout)
    assert (done.returncode, stopped["outcome"], stopped["cause"]) == (3, None, "store")
    assert "File too large" in stopped["reason"]
    resumed = json.loads(cli("resume", "last", "--format", "json", cwd=tmp_path).stdout)
    assert (resumed["run"], resumed["outcome"], resumed["calls"]) == (stopped["run"], "block", 7)


def as_user(*args, cwd):
    """The command, without root's right to ignore permissions."""
    drop = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*drop, sys.executable, "-m", "loyal_critic", *args]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_a_read_only_state_folder_refuses_a_new_run_and_still_shows_old_ones(tmp_path, council):
    hold(tmp_path, QUIET)
    for path in (state_folder.home(), *state_folder.home().rglob("*")):
        path.chmod(0o500)
    refused = as_user(*council, cwd=tmp_path)
    assert refused.returncode == 3
    assert "Permission denied" in refused.stderr
    assert "LOYAL_CRITIC_HOME" in refused.stderr
    assert "🟢 ship" in as_user("show", "last", cwd=tmp_path).stdout


def test_writers_at_once_never_damage_a_log(tmp_path):
    folder = convened(tmp_path).folder

    def write(writer):
        run = store.Run(folder)
        for n in range(10):
            run.append(Stopped("other", f"{writer}/{n} " + "x" * 20_000))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    assert len({event.detail for event in store.Run(folder).read().events[1:]}) == 80


def test_only_one_process_drives_a_run(tmp_path):
    run = convened(tmp_path)
    with run.driving():
        done = cli("resume", "last", cwd=tmp_path)
        assert (done.returncode, "already going on" in done.stderr) == (3, True)
        assert " running " in cli("runs", cwd=tmp_path).stdout
        with pytest.raises(NoVerdict), store.find("last").driving():
            pass
    assert " interrupted " in cli("runs", cwd=tmp_path).stdout
    assert len(run.read().events) == 1
