"""The interpreters and dependencies that are there, found from files alone.

Nothing is run to find them: a version manager's shim may run the project's code.
"""

import os
import re
import shlex
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from loyal_critic.core.proofs import Language, Script, Stack
from loyal_critic.intake.project import Project, holds_home
from loyal_critic.sandbox.jobs import Unavailable

SCRIPT = "loyal_critic_proof"
_VENVS = (".venv", "venv", "env")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
_PINS = {"python3": (".python-version",), "node": (".node-version", ".nvmrc")}


class Toolchain:
    """What a script has. `checkout` is where the dependencies are installed."""

    def __init__(
        self,
        project: Project,
        checkout: Path,
        names: Collection[str],
        cited: Sequence[str] = (),
        stack: Stack | None = None,
    ) -> None:
        self._project, self._checkout, self._names, self._stack = project, checkout, names, stack
        self._cited = [PurePosixPath(path) for path in cited]
        self.venv = next(self._venvs(), None)
        self.python = self.venv / "bin/python" if self.venv else _python(checkout)
        self.node = next(_programs("node", checkout), None)
        self.modules = list(self._modules())

    @property
    def languages(self) -> list[Language]:
        own: list[Language] = ["command"] if self._stack else []
        node: list[Language] = ["javascript"] if self.node else []
        return [*own, "python", *node, "shell"]

    def command(self, script: Script) -> tuple[str, list[str]]:
        """The script's name in the copy, and what runs it."""
        if script.language == "python":
            return f"{SCRIPT}.py", [str(self.python), f"{SCRIPT}.py"]
        if script.language == "shell":
            shell = "/bin/bash" if Path("/bin/bash").exists() else "/bin/sh"
            return f"{SCRIPT}.sh", [shell, f"{SCRIPT}.sh"]
        if script.language == "javascript" and self.node:
            is_module = re.search(r"^(?:import|export)[ {*]|^\S.*\bawait ", script.text, re.M)
            name = SCRIPT + (".mjs" if is_module or "require(" not in script.text else ".cjs")
            options = ["--import", "tsx"] if (self._checkout / "node_modules/tsx").exists() else []
            return name, [str(self.node), *options, name]
        if script.language == "command" and (stack := self._stack):
            if not {"", ".", ".."}.isdisjoint(stack.script.split("/")):
                raise Unavailable("proofs.script must be a plain path from the project's root.")
            line = stack.command.replace("{script}", shlex.quote(stack.script))
            return stack.script, ["/bin/sh", "-c", line]
        raise Unavailable(f"Nothing here runs a script in the language {script.language!r}.")

    def readable(self) -> dict[Path, Path]:
        found = {folder: folder.resolve() for folder in self.modules}
        if self.venv:
            parts = (self.venv / name for name in ("bin", "lib", "lib64", "pyvenv.cfg"))
            inside = (part for part in parts if part.resolve().is_relative_to(self.venv.resolve()))
            found |= {part: part.resolve() for part in inside if part.exists()}
        programs = [self.python, *filter(None, [self.node]), *self._venv_home()]
        for program in programs:
            for hop in _hops(program):
                if not (self.venv and hop.is_relative_to(self.venv)):
                    found |= installation(hop)
        for name in self._stack.read if self._stack else ():
            path = self._checkout / Path(name).expanduser()
            if any(kept.is_relative_to(path.resolve()) for kept in (Path.home(), self._checkout)):
                raise Unavailable(
                    f"proofs.read names {name}, which holds your home or the project."
                )
            if path.exists():
                found[path] = path.resolve()
        return found

    def hidden(self) -> list[Path]:
        """People export their keys in the scripts that activate an environment."""
        scripts = self.venv.glob("bin/*[aA]ctivate*") if self.venv else ()
        return [path for path in scripts if not path.is_symlink()]

    def env(self, root: Path, temporary: str) -> dict[str, str]:
        """For a copy that appears at `root`."""
        folders = [program.parent for program in (self.python, self.node) if program]
        folders += [self._checkout / "node_modules/.bin", Path("/usr/local/bin"), Path("/usr/bin")]
        env = {
            "PATH": os.pathsep.join([*map(str, dict.fromkeys(folders)), "/bin"]),
            "HOME": temporary,
            "TMPDIR": temporary,
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            "PYTHONPATH": os.pathsep.join(str(root / name) for name in self._import_roots()),
            "PYTHONUNBUFFERED": "1",
            "UV_NO_SYNC": "1",
            "UV_OFFLINE": "1",
        }
        if self.venv:
            env["VIRTUAL_ENV"] = str(self.venv)
        own = self._stack.env if self._stack else {}
        return env | {name: os.path.expanduser(value) for name, value in own.items()}  # noqa: PTH111

    def links(self) -> Iterator[tuple[str, str]]:
        """For a route without mounts: each package's link, a workspace's leading into the copy."""
        for folder in self.modules:
            entries = [*folder.glob("[!@.]*"), *folder.glob("@*/*")]
            for entry in entries:
                real = entry.resolve()
                is_own = real.is_relative_to(self._checkout) and "node_modules" not in real.parts
                target = os.path.relpath(real, entry.parent) if is_own else str(real)
                yield entry.relative_to(self._checkout).as_posix(), target

    def _packages(self) -> list[PurePosixPath]:
        """The Python projects that hold the cited files, nearest first, and the root."""
        above = (folder for path in self._cited for folder in path.parents)
        found = (f for f in above if any(str(f / name) in self._names for name in _MANIFESTS))
        return list(dict.fromkeys([*found, PurePosixPath()]))

    def _import_roots(self) -> Iterator[PurePosixPath]:
        """They come first, so that neither an installed release nor the checkout is imported."""
        roots = [folder / part for folder in self._packages() for part in ("src", "")]
        for path in self._cited:
            packages = [f for f in path.parents if str(f / "__init__.py") in self._names]
            if packages and not any(packages[-1].is_relative_to(root) for root in roots[::2]):
                roots.append(packages[-1].parent)
        return (root for root in dict.fromkeys(roots) if not self._is_package(root))

    def _is_package(self, folder: PurePosixPath) -> bool:
        return folder.name == "src" and str(folder / "__init__.py") in self._names

    def _venvs(self) -> Iterator[Path]:
        own = [self._checkout / folder / name for folder in self._packages() for name in _VENVS]
        active = [Path(path) for path in [os.environ.get("VIRTUAL_ENV")] if path]
        for folder in (*own, *active):
            python = folder / "bin/python"
            is_python = _has_library(python) if python.is_symlink() else python.exists()
            if is_python and self._is_installed(folder / "pyvenv.cfg"):
                yield folder

    def _venv_home(self) -> Iterator[Path]:
        """An environment made with --copies has no link to its interpreter."""
        if self.venv and not self.python.is_symlink():
            config = (self.venv / "pyvenv.cfg").read_text(errors="replace")
            for home in re.findall(r"^home *= *(.+)", config, re.M):
                yield from filter(_has_library, [Path(home.strip(), "python3")])

    def _modules(self) -> Iterator[Path]:
        for name in self._names:
            if name == "package.json" or name.endswith("/package.json"):
                folder = (self._checkout / name).with_name("node_modules")
                if folder.resolve().name == folder.name and self._is_installed(folder):
                    yield folder

    def _is_installed(self, path: Path) -> bool:
        """What the project itself ships could point anywhere, and is in the copy anyway."""
        if not path.exists() or self._project.denies(path if path.is_file() else path / "-"):
            return False
        if not path.is_relative_to(self._checkout):
            return True
        name = PurePosixPath(path.relative_to(self._checkout))
        return not any(str(part) in self._names for part in (name, *name.parents))


def installation(program: Path) -> dict[Path, Path]:
    """One program and the libraries beside it, under the name that it is started by."""
    real = program.resolve()
    found = {program: real, real: real}
    prefix = real.parent.parent
    if real.parent.name == "bin" and not holds_home(prefix):
        for name in ("lib", "lib64"):
            if (prefix / name).is_dir():
                found |= {place / name: prefix / name for place in (prefix, program.parent.parent)}
    return found


def _hops(program: Path) -> Iterator[Path]:
    yield program
    while program.is_symlink():
        yield (program := Path(os.path.normpath(program.parent / program.readlink())))


def _has_library(python: Path) -> bool:
    real = python.resolve()
    is_python = real.is_file() and real.name.startswith("python")
    return is_python and any(real.parent.parent.glob("lib*/python3*/os.py"))


def _python(checkout: Path) -> Path:
    return next(
        filter(_has_library, _programs("python3", checkout)), Path(sys.executable).resolve()
    )


def _programs(name: str, checkout: Path) -> Iterator[Path]:
    """The real programs on the PATH. A shim stands for the version that it would choose."""
    for folder in map(Path, os.get_exec_path()):
        found = (
            _managed(folder.parent, name, checkout) if folder.name == "shims" else [folder / name]
        )
        for real in (path.resolve() for path in found if path.is_absolute() and path.is_file()):
            with suppress(OSError), real.open("rb") as file:
                if real.name.startswith(name) and file.read(2) != b"#!":
                    yield real


def _managed(manager: Path, name: str, checkout: Path) -> list[Path]:
    """As pyenv, nodenv, asdf and mise keep them: the pinned version first, then the newest."""
    pins = [*(checkout / pin for pin in (*_PINS[name], ".tool-versions")), manager / "version"]
    texts = (pin.read_text(errors="replace") for pin in pins if pin.is_file())
    wanted = [version for text in texts for version in re.findall(r"\d+(?:\.\d+)*", text)]

    def preference(program: Path) -> tuple[int, list[int]]:
        version = program.parent.parent.name
        pinned = (n for n, pin in enumerate(wanted) if f"{version}.".startswith(f"{pin}."))
        return next(pinned, len(wanted)), [-int(n) for n in re.findall(r"\d+", version)]

    found = [*manager.glob(f"versions/*/bin/{name}"), *manager.glob(f"installs/*/*/bin/{name}")]
    return sorted(found, key=preference)
