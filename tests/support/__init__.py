"""Helpers shared by the tests and the benchmark. They mock the model, never the client."""

import time
from pathlib import Path

# Without these, a client shares settings, sockets and task files with any other on the computer.
PRIVATE_FOLDERS = {
    "HOME": "home",
    "CLAUDE_CONFIG_DIR": "claude",
    "CLAUDE_CODE_TMPDIR": "claude-tmp",
    "CODEX_HOME": "codex",
    "LOYAL_CRITIC_HOME": "critic",
    "TMPDIR": "tmp",
    "TMUX_TMPDIR": "tmp",
    "XDG_CACHE_HOME": "cache",
    "XDG_CONFIG_HOME": "config",
    "XDG_DATA_HOME": "data",
    "XDG_RUNTIME_DIR": "run",
    "XDG_STATE_HOME": "state",
}


def sealed_env(outer, root, url):
    """A whole environment that lives under `root` and finds no model but the one at `url`.

    Keep `root` short: sockets are made under it, and their paths end at about 100 bytes.
    """
    kept = {k: v for k, v in outer.items() if k == "PATH" or k.startswith(("PYTEST_", "COVERAGE_"))}
    folders = {name: Path(root, folder) for name, folder in PRIVATE_FOLDERS.items()}
    for folder in folders.values():
        folder.mkdir(mode=0o700, exist_ok=True)
    return {
        **kept,
        **{name: str(folder) for name, folder in folders.items()},
        "LANG": "C.UTF-8",
        "TERM": "xterm-256color",
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "Test",
        "GIT_AUTHOR_EMAIL": "test@example.com",
        "GIT_COMMITTER_NAME": "Test",
        "GIT_COMMITTER_EMAIL": "test@example.com",
    }


def wait_until(condition, timeout=60):
    """Return the first true value of `condition()`, or fail."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < timeout, f"still false after {timeout} s: {condition}"
        time.sleep(min(0.02 + waited / 10, 0.2))  # asking takes time from what is waited for
    return value
