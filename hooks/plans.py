"""The plan gate's hook. While the gate is off, it looks for one file and ends."""

import os
import sys

# Where loyal_critic/install/plan_gate.py puts it. Claude Code lets no project set these variables.
SWITCH = f"{os.environ.get('CLAUDE_CONFIG_DIR') or '~/.claude'}/loyal-critic-plan-gate"

if __name__ == "__main__":
    fed = sys.stdin.buffer.read()
    if os.path.isfile(os.path.expanduser(SWITCH)):
        sys.dont_write_bytecode = True
        sys.path.append(os.path.dirname(__file__))
        from screening import main

        main(fed)
