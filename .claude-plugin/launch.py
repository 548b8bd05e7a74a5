"""What Claude Code runs when the plugin came from a marketplace."""

import sys
from pathlib import Path

if __name__ == "__main__":
    if sys.version_info < (3, 8):  # noqa: UP036
        sys.exit("Loyal Critic needs Python 3.11 or later as `python3` on PATH.")
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "runtime"))
    from loyal_critic.install.first_start import main

    main(sys.argv[1])
