import os
import subprocess
import sys

import pytest

from loyal_critic.live.team import Caller


@pytest.mark.skipif(sys.platform != "linux", reason="it is read from /proc")
def test_a_killed_teammate_has_exited_even_before_it_is_reaped():
    with subprocess.Popen(["sleep", "60"]) as teammate:
        caller = Caller("teammate", teammate.pid)
        alive = not caller.has_exited()
        teammate.kill()
        os.waitid(os.P_PID, teammate.pid, os.WEXITED | os.WNOWAIT)
        assert (alive, caller.has_exited()) == (True, True)
    assert caller.has_exited()
