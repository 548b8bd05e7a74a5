"""Private Python environments, each named for the source that it was built from.

An upgrade builds a new one beside the old, which works on until the new one is proven.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from loyal_critic.install import SetupFailed, in_use, places

OLDEST = (3, 11)
DOWNLOAD = "about 200 MB"
# Neither the current folder nor PYTHONPATH, so a project's own files are never imported.
# Unlike -I, this still finds what `pip install --user` put there.
ISOLATED = ("-E", "-P")

_SOURCES = ("pyproject.toml", "constraints.txt", "runtime", "skills", "agents", "hooks")
_PIP = ("-I", "-m", "pip")
_INSTALL = ("install", "--no-input", "--no-user", "--prefer-binary", "--disable-pip-version-check")
_NETWORK = re.compile(
    r"Retrying|No matching distribution|Could not fetch|Connection|timed out|HTTP error|SSL"
    r"|incomplete-download|DO NOT MATCH THE HASHES"
)


def argv(python: Path, *arguments: str) -> list[str]:
    """The command line that runs Loyal Critic."""
    return [str(python), *ISOLATED, "-m", "loyal_critic", *arguments]


def python_for(source: Path, home: Path) -> Path:
    """The Python that has this very source installed, or will have."""
    digest = hashlib.sha256()
    for name, content in places.files_in(source, *_SOURCES).items():
        digest.update(b"%a %d %b" % (name, len(content), content))
    return home / "environments" / digest.hexdigest()[:12] / "bin" / "python"


def is_ready(python: Path) -> bool:
    """False too once the Python that it was made from is removed or replaced."""
    built = (python.parents[1] / in_use.MARK).exists()
    return built and _run(python, *ISOLATED, "-c", "import loyal_critic")[0]


def build(source: Path, python: Path) -> None:
    """Call it under `locked`. A failure leaves nothing behind."""
    base, folder = base_python(), python.parents[1]
    places.discard(folder)
    try:
        _pip_install(_make_venv(base, python), python, source)
        check_starts(python)
        # The secret scanner compiles its rules once, which the first review should not wait for.
        _run(
            python,
            *ISOLATED,
            "-c",
            "from loyal_critic.intake.secrets.by_content import scanner; scanner()",
        )
        (folder / in_use.MARK).touch()
    except BaseException:
        places.discard(folder)
        raise


def check_starts(python: Path) -> None:
    fine, said = _run(python, *ISOLATED, "-c", "import loyal_critic.cli, loyal_critic.server")
    if not fine:
        raise SetupFailed(f"Loyal Critic does not start with {python}:\n{_last_lines(said, 4)}")


def prune(home: Path, wanted: Collection[Path], *, even_if_running: bool = False) -> None:
    for folder in home.glob("environments/*"):
        unwanted = all(python.parents[1] != folder for python in wanted)
        if unwanted and (even_if_running or not in_use.is_held(folder)):
            places.discard(folder)


@contextmanager
def locked(home: Path) -> Iterator[None]:
    """Wait for any other set-up in this folder."""
    home.mkdir(parents=True, exist_ok=True)
    with (home / "lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def base_python() -> Path:
    """This Python, or a newer one where `python3` is old, as it is on macOS."""
    if sys.version_info >= OLDEST:
        return Path(sys.executable)
    for found in _other_pythons():  # each is tried, since a version manager's stub may not run
        if _run(Path(found), "-I", "-c", f"import sys; sys.exit(sys.version_info < {OLDEST})")[0]:
            return Path(found)
    raise SetupFailed(
        f"Loyal Critic needs Python 3.11 or later, and this is {sys.version.split()[0]}. "
        "Install a newer one, or uv, so that it is on PATH; then try again."
    )


def _other_pythons() -> Iterator[str]:
    names = (*(f"python3.{minor}" for minor in range(OLDEST[1], 20)), "python3", "python")
    folders = [folder for folder in os.get_exec_path() if Path(folder).is_absolute()]
    yield from filter(None, (shutil.which(name, path=f) for name in names for f in folders))
    if uv := shutil.which("uv"):
        # From the root, so that no project's uv.toml or environment has a say.
        ask = partial(_run, Path(uv), "python", cwd=Path("/"))
        find = ("find", "--system", "--no-project", ">=3.11")
        if ask(*find)[0] or ask("install", "--no-bin", "3.13")[0]:
            yield ask(*find)[1].strip().rpartition("\n")[2]  # after any warnings


def _make_venv(base: Path, python: Path) -> Path:
    """Returns the Python whose pip is to fill it. A pip of its own takes seconds, and Debian's
    python3-venv, so it gets one only if the base has none that will do."""
    folder = python.parents[1]
    lends_pip = _run(base, *_PIP, "--python", str(base), "--version")[0]
    options = ["--without-pip"] if lends_pip else []
    fine, said = _run(base, "-I", "-m", "venv", *options, str(folder))
    if not fine and re.search(r"No module named '?(venv|ensurepip)|ensurepip is not", said):
        raise SetupFailed(
            f"{base} lacks Python's venv module. On Debian and Ubuntu, run "
            "`sudo apt install python3-venv`; then try again."
        )
    if not fine:
        raise SetupFailed(f"Could not make an environment in {folder}:\n{_last_lines(said, 4)}")
    return base if lends_pip else python


def _pip_install(installer: Path, python: Path, source: Path) -> None:
    into = () if installer == python else ("--python", str(python))
    wanted = ("-c", "constraints.txt", ".[openai]")
    fine, said = _run(installer, *_PIP, *into, *_INSTALL, *wanted, cwd=source)
    if fine:
        return
    if "No space left" in said:
        cause = f"The disk is full. Free 1 GB for {python.parents[2]} and the temporary folder"
    elif "SOCKS support" in said:
        cause = "pip cannot use a SOCKS proxy. Unset ALL_PROXY, or set HTTPS_PROXY to an HTTP one"
    elif _NETWORK.search(said):
        cause = "The download failed. Check the network, and pip's index and proxy settings"
    else:
        cause = "pip could not install Loyal Critic. Deal with what it says below"
    raise SetupFailed(f"{cause}, then try again.\n{_last_lines(said, 12)}")


def _run(python: Path, *arguments: str, cwd: Path | None = None) -> tuple[bool, str]:
    try:
        done = subprocess.run(
            [python, *arguments],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
    except OSError as error:
        return False, str(error)
    return done.returncode == 0, done.stdout.decode(errors="replace")


def _last_lines(output: str, lines: int) -> str:
    said = [line.strip() for line in output.splitlines() if line.strip()]
    return "\n".join(f"  {line[:300]}" for line in said[-lines:])
