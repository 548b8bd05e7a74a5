"""The real Claude Code as the lead, headless or in a terminal, in the test's sealed environment.

done = headless("/council ship it?", cwd=project)

with Terminal(project, "--plugin-dir", plugin) as lead:
    lead.say("/council ship it?")
    lead.wait_for("Conclusion")
"""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from loyal_critic.backends.claude.client import client_path
from support import wait_until


def claude(*args, cwd=None, env=None, timeout=120):
    """Run any command of the client, such as `claude("plugin", "validate", path)`."""
    return subprocess.run(
        [client_path(), *args],
        cwd=cwd or os.environ["HOME"],
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )


def headless(prompt, *args, **options):
    """`claude -p PROMPT ARGS`, as a CompletedProcess."""
    return claude("-p", prompt, *args, **options)


def user_settings(**settings):
    """Add top-level keys to the user's settings.json."""
    _update_config("settings.json", lambda old: old | settings)


def processes():
    """The command line of each other process that has this test's environment, by its id."""
    mark = f"CLAUDE_CONFIG_DIR={os.environ['CLAUDE_CONFIG_DIR']}\0".encode()
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if mark in (folder / "environ").read_bytes():
                found[int(folder.name)] = os.fsdecode((folder / "cmdline").read_bytes()).split("\0")
    found.pop(os.getpid(), None)
    return found


def seats():
    """Those of `processes()` that are seats."""
    return {
        pid: argv
        for pid, argv in processes().items()
        if Path(argv[0]).name == "claude" and "--restricted" in argv
    }


def _update_config(name, change):
    path = Path(os.environ["CLAUDE_CONFIG_DIR"], name)
    path.write_text(json.dumps(change(json.loads(path.read_text()) if path.exists() else {})))


def _skip_onboarding(cwd):
    answers = {
        "hasCompletedOnboarding": True,
        "theme": "dark",
        "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
        "projects": {str(cwd): {"hasTrustDialogAccepted": True}},
    }
    _update_config(".claude.json", lambda old: old | answers)
    user_settings(prefersReducedMotion=True)  # drawing the spinner takes much of a core
    _update_config(
        "settings.json",
        lambda old: old | {"permissions": {"defaultMode": "default"} | old.get("permissions", {})},
    )


class Terminal:
    """The interactive client, on a tmux server of its own. Entering waits for the prompt."""

    def __init__(self, cwd, *args, env=None, size=(200, 100)):
        if not shutil.which("tmux"):
            pytest.skip("the interactive client needs tmux, which is not installed")
        self.cwd, self.args, self.size = Path(cwd).resolve(), args, size
        self.env = os.environ | (env or {})
        self.socket = Path(tempfile.mkdtemp(), "tmux")

    def __enter__(self):
        _skip_onboarding(self.cwd)
        columns, rows = map(str, self.size)
        session = ["new-session", "-d", "-s", "lead", "-x", columns, "-y", rows, "-c", self.cwd]
        # Through `env`, because tmux gives a command of one word to a shell.
        started = self.tmux(
            *session, "-PF", "#{pane_id} #{pane_pid}", "env", client_path(), *self.args
        )
        self.pane, self.pid = started.split()[0], int(started.split()[1])
        try:
            self.wait_for("❯")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exc_info):
        with suppress(subprocess.CalledProcessError):  # the server ends with its last pane
            for pid in self.tmux("list-panes", "-a", "-F", "#{pane_pid}").split():
                with suppress(ProcessLookupError):
                    os.killpg(int(pid), signal.SIGKILL)
            self.tmux("kill-server")

    def tmux(self, *args):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self.socket, *args]
        return subprocess.check_output(
            command, env=self.env, encoding="utf-8", stderr=subprocess.PIPE
        )

    def type(self, words):
        self.tmux("send-keys", "-t", self.pane, "-l", "--", words)

    def press(self, *keys):
        """Keys as tmux names them: "Enter", "Escape", "C-c"."""
        self.tmux("send-keys", "-t", self.pane, *keys)

    def say(self, words):
        self.type(words)
        ending = "".join(words.split())[-40:]
        wait_until(lambda: ending in self.typed())  # any sooner, Enter is part of a paste
        self.press("Enter")

    def typed(self):
        """The screen from the last prompt sign on, without white space."""
        return "".join(self.capture().rpartition("\n❯")[2].split())

    def choose(self, *keys):
        """Answer the dialog on the screen, which at first ignores keys and gives no sign of it."""
        time.sleep(1.5)
        self.press(*keys)

    def panes(self):
        return self.tmux("list-panes", "-a", "-F", "#{pane_id}").split()

    def capture(self, pane=None):
        """What the lead's pane, or another, shows, with all that has scrolled away."""
        return self.tmux("capture-pane", "-p", "-J", "-S", "-", "-t", pane or self.pane)

    def wait_for(self, wanted, timeout=60):
        """Return the screen once it shows this text or compiled pattern."""
        pattern = re.compile(re.escape(wanted)) if isinstance(wanted, str) else wanted
        deadline = time.monotonic() + timeout
        while not pattern.search(screen := self.capture()):
            assert time.monotonic() < deadline, f"{wanted!r} never showed:\n{screen.rstrip()}"
            time.sleep(0.1)
        return screen
