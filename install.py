#!/usr/bin/env python3
"""Install Loyal Critic: a private environment, the Claude Code plugin and the command.

Run it again to upgrade. This checkout is not needed afterwards.
"""

import argparse
import os
import sys

# This file keeps to syntax that any Python can read, so that an old one gets this far.
if sys.version_info < (3, 8):  # noqa: UP036
    sys.exit(
        "Loyal Critic needs Python 3.11 or later, and this is " + sys.version.split()[0] + ". "
        "Run this with a newer one, such as: python3.13 install.py"
    )

from pathlib import Path

SOURCE = Path(__file__).resolve().parent


def options():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    for flag, effect in (
        ("--demo", "then replay a recorded review, which needs no sign-in"),
        ("--enable-teams", "turn on agent teams in Claude Code's settings, for live debates"),
        ("--plan-gate", "screen each plan before you are asked to approve it"),
        ("--no-plan-gate", "stop screening plans"),
        ("--uninstall", "remove it; stored runs and your edits stay"),
    ):
        parser.add_argument(flag, action="store_true", help=effect)
    given = parser.parse_args()
    if given.plan_gate and given.no_plan_gate:
        parser.error("give --plan-gate or --no-plan-gate, not both")
    given.gate = given.plan_gate if given.plan_gate or given.no_plan_gate else None
    if given.uninstall and (given.demo or given.enable_teams or given.gate is not None):
        parser.error("--uninstall takes no other option")
    return given


def say(line):
    sys.stdout.write(line + "\n")
    sys.stdout.flush()


def main():
    given = options()
    if not (SOURCE / "runtime").is_dir():
        sys.exit("install.py needs the rest of the repository. Clone it, and run this from there.")
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(SOURCE / "runtime"))
    from loyal_critic.install import SetupFailed, environment

    try:
        if sys.version_info < environment.OLDEST:
            newer = str(environment.base_python())
            os.execv(newer, [newer, str(SOURCE / "install.py")] + sys.argv[1:])  # noqa: RUF005
        from loyal_critic.install import steps

        if given.uninstall:
            steps.uninstall(say)
            return
        python = steps.install(say, SOURCE, enable_teams=given.enable_teams, gate=given.gate)
    except SetupFailed as error:
        sys.exit("Error: " + str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. It is safe to run this again.")
    if given.demo:
        say("")
        os.execv(python, environment.argv(python, "demo"))


if __name__ == "__main__":
    main()
