import os
import socket
import subprocess
import sys
from unittest import mock

import click
import pytest

from loyal_critic.cli import piped
from loyal_critic.cli.command import Command
from support.script import cli

ASKED = ["council", "Is this sound?", "--dry-run"]
COMMAND = [sys.executable, "-m", "loyal_critic", *ASKED]
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows a pipe's writer")


def test_text_on_standard_input_is_never_dropped_silently(tmp_path):
    done = cli(*ASKED, cwd=tmp_path, input="A plan")
    assert (done.returncode, "--file -" in done.stderr) == (2, True)
    assert cli(*ASKED, cwd=tmp_path, input="").returncode == 0


def test_a_pipeline_is_waited_for_however_slow(tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    words = ["sh", "-c", 'cat | "$@"', "sh", *COMMAND]
    with subprocess.Popen(words, cwd=tmp_path, text=True, **pipes) as shell:
        assert "Waiting for standard input" in shell.stderr.readline()
        assert "--file -" in shell.communicate("\n" * 10_000 + "A plan")[1]
    assert shell.returncode == 2


@pytest.mark.parametrize("kind", ["socket", pytest.param("pipe", marks=needs_proc)])
def test_what_a_launcher_holds_open_is_not_waited_for(tmp_path, kind):
    ends = os.pipe() if kind == "pipe" else [end.detach() for end in socket.socketpair()]
    words = ["sh", "-c", '"$@"; exit', "sh", *COMMAND]
    with os.fdopen(ends[0]) as theirs, os.fdopen(ends[1], "w"):
        done = subprocess.run(words, cwd=tmp_path, stdin=theirs, capture_output=True, timeout=60)
    assert done.returncode == 0


@needs_proc
def test_what_a_launcher_writes_late_is_still_refused(capsys):
    theirs, ours = os.pipe()

    @click.command(cls=Command)
    def passes():
        piped.refuse_text()
        os.write(ours, b"A plan")
        raise SystemExit(0)

    with (
        os.fdopen(theirs) as stdin,
        os.fdopen(ours, "w"),
        mock.patch("sys.stdin", stdin),
        pytest.raises(SystemExit) as ended,
    ):
        passes([])
    assert ended.value.code == 2 and "holds text" in capsys.readouterr().err
