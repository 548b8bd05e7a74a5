"""A real git repository to test against."""

import os
import subprocess
from pathlib import Path


class Repo:
    def __init__(self, root, branch="main"):
        self.root = Path(root).resolve()
        self.root.mkdir(parents=True, exist_ok=True)
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", branch)

    def git(self, *args, check=True):
        env = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        command = ["git", *identity, *map(str, args)]
        done = subprocess.run(command, cwd=self.root, env=env, capture_output=True)
        assert not check or done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace")

    def write(self, files):
        """Text or bytes by path. None deletes the file."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def commit(self, files=None, message="Change things"):
        """Commits all that has changed, and returns the commit's id."""
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD").strip()

    def branch(self, name):
        self.git("switch", "-q", "-c", name)
        return self

    def clone(self, root, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), root)
        return Repo(root)
