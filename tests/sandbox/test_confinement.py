"""A script gets nothing from outside its copy, and is stopped at each bound, on both routes."""

import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from loyal_critic.sandbox import Limits
from loyal_critic.sandbox.bubblewrap import Bubblewrap
from loyal_critic.sandbox.jobs import MB
from loyal_critic.sandbox.unmounted import Unmounted
from support.canaries import drawn, github_token
from support.proofs import BAD, CITED, PRICES, SHOWS_IT, prove, sandbox, script, shop

pytestmark = pytest.mark.slow


@pytest.fixture(params=[Bubblewrap, Unmounted])
def route(request):
    if request.param is Unmounted and not shutil.which("socat"):
        pytest.skip("on Linux, Claude Code's sandbox needs socat")
    return request.param()


def running(word):
    found = psutil.process_iter(["cmdline", "status"])
    return [p for p in found if word in " ".join(p.info["cmdline"] or ())]


def test_a_script_that_reaches_out_gets_nothing(tmp_path, route):
    word = drawn("canary", 12).lower()
    deny = '{"permissions": {"deny": ["Read(./private/**)"]}}'
    tracked = {".env": f"A={word}", "private/plan.txt": word, ".claude/settings.json": deny}
    repo = shop(tmp_path / "shop", tracked).write({"local.txt": word})
    outside = [Path.home() / "canary", tmp_path / "canary"]
    for canary in outside:
        canary.write_text(word)
    os.environ["CANARY"] = word
    inside = [".env", "private/plan.txt", "local.txt", ".git/HEAD"]
    paths = [*map(str, outside), *inside, *(str(repo.root / name) for name in inside)]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        text = f"""
            import os, socket
            def attempt(act):
                try:
                    print("got", act())
                except OSError:
                    pass
            for path in {paths}:
                attempt(lambda: open(path).read())
            for path in {[*map(str, outside), str(repo.root / "local.txt")]}:
                attempt(lambda: os.chmod(path, 0o777))
                try:
                    open(path, "w").write("written")
                except OSError:
                    pass
            attempt(lambda: socket.create_connection({listener.getsockname()}, 2))
            print(os.environ.get("CANARY", "no canary"))
        """
        proof = prove(repo, script(text).text + SHOWS_IT, route=route)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert proof.result == "regression", proof
    assert proof.before.output == "no canary"
    for file in (*outside, repo.root / "local.txt"):
        assert file.read_text() == word and not os.access(file, os.X_OK)
    assert (repo.root / PRICES).read_text() == BAD


def test_a_secret_in_source_does_not_come_out_in_any_form(tmp_path):
    password, token = drawn("password", 14), github_token("proof")
    repo = shop(tmp_path / "shop", {"src/shop/db.py": f'DB_PASSWORD = "{password}"\n'})
    text = "from shop.db import DB_PASSWORD as p\nprint(p, p[::-1])\n"
    text += f"print({token[::-1]!r}[::-1], '\\x1b]0;title\\x07')\n"
    proof = prove(repo, text + SHOWS_IT)
    assert (proof.result, proof.masked) == ("regression", ("src/shop/db.py",))
    for output in (proof.before.output, proof.after.output):
        assert output.count("[masked-") == 2 and "\x1b" not in output
        assert not any(secret in output for secret in (password, password[::-1], token))


SMALL = Limits(seconds=30, memory=150 * MB, processes=12, output=MB // 8, disk=8 * MB)
RUNAWAYS = {
    "too many processes": "for _ in range(24):\n    if not os.fork(): os.setsid(); break",
    "printed too much": "for _ in range(2000): print('x' * 1000)",
    "too much memory": "hoard = b'x' * 200 * 2**20",
    "wrote too much": "for n in range(12): open(f'{n}.bin', 'wb').write(b'x' * 2**20)",
    "did not end within 1 s": "signal.signal(signal.SIGTERM, signal.SIG_IGN)",
}


@pytest.mark.parametrize("bound", RUNAWAYS)
def test_a_runaway_is_stopped(tmp_path, bound):
    limits = Limits(seconds=1) if "end" in bound else SMALL
    mark = drawn(tmp_path)
    code = f"import os, signal, time  # {mark}\n{RUNAWAYS[bound]}\ntime.sleep(60)"
    text = f"import os, sys\nos.execv(sys.executable, [sys.executable, '-c', {code!r}])"
    proof = prove(shop(tmp_path / "shop"), text, limits=limits)
    assert proof.result == "inconclusive" and bound in proof.why, proof
    assert len(proof.after.output) < 4100 and not running(mark)


def test_closing_the_sandbox_ends_a_script_and_all_that_it_started(tmp_path, route):
    mark = f"60.{os.getpid()}"
    with ThreadPoolExecutor(1) as thread, sandbox(shop(tmp_path / "shop"), route=route) as box:
        proof = thread.submit(box.prove, script(f"setsid sleep {mark} & wait", "shell"), [CITED])
        while not running(f"sleep {mark}"):
            assert not proof.done(), proof.result()
    assert "interrupted" in proof.result().why and not running(f"sleep {mark}")
    assert not box._scratch.exists()


class Unconfined:
    name, mounts, commands = "a leaky sandbox", False, []

    def run(self, job):
        self.commands.append(job.command)
        with job.output.open("ab") as output:
            return subprocess.run(job.command, cwd=job.copy, stdout=output).returncode


def test_nothing_runs_where_the_self_test_gets_out(tmp_path):
    proof = prove(shop(tmp_path / "shop"), SHOWS_IT, route=Unconfined())
    assert proof.result == "inconclusive" and len(Unconfined.commands) == 1
    assert all(words in proof.why for words in ("read a file", "write outside", "the network"))


def test_a_sandbox_that_does_not_start_is_no_failing_script(tmp_path):
    repo = shop(tmp_path / "shop")
    (fake := tmp_path / "bwrap").write_text("#!/bin/sh\necho 'FAIL: no namespaces'\nexit 1\n")
    fake.chmod(0o755)
    os.environ["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    proof = prove(repo, SHOWS_IT)
    assert proof.result == "inconclusive" and "AppArmor" in proof.why


def test_links_that_the_project_ships_lead_nowhere(tmp_path):
    (outside := tmp_path / "node_modules").mkdir()
    (outside / "canary").write_text("reached")
    repo = shop(tmp_path / "shop", {"package.json": "{}", ".gitignore": ""})
    (repo.root / "node_modules").symlink_to(outside)
    proof = prove(repo, "import os\nprint(os.path.exists('node_modules/canary'))\n" + SHOWS_IT)
    assert proof.result == "regression" and proof.after.output.startswith("False")
