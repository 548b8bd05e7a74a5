"""Which changed files are named but not read, and why."""

import re
from pathlib import PurePosixPath

SECRET = "secret, withheld"
LINK, SUBMODULE = "120000", "160000"  # git's modes
BY_MODE = {LINK: "link", SUBMODULE: "submodule"}

_LOCKS = """
    package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock
    poetry.lock uv.lock pdm.lock Pipfile.lock pylock.toml pixi.lock conda-lock.yml Cargo.lock
    go.sum go.work.sum Gemfile.lock composer.lock mix.lock pubspec.lock Podfile.lock flake.lock
    Package.resolved packages.lock.json gradle.lockfile .terraform.lock.hcl
"""
_SOURCE = """
    .py .pyi .js .mjs .cjs .jsx .ts .tsx .vue .svelte .rb .php .pl .lua .sh .bash .zsh .ps1 .bat
    .c .h .cc .cpp .hpp .cs .go .rs .java .kt .scala .swift .dart .ex .exs .sql .tf .html .css
    .json .yaml .yml .toml .xml .md dockerfile makefile gemfile rakefile jenkinsfile
"""
_LOCK_NAMES, _SOURCE_ENDINGS = frozenset(_LOCKS.split()), frozenset(_SOURCE.split())
_GENERATED_ENDINGS = (".min.js", ".min.css", ".js.map", ".css.map")
_GENERATED_HEADER = re.compile(
    rb"^[ \t]*(#|//|/?\*|--|<!--|;).*(@generated\b|generated\b.*do not edit)", re.I | re.M
)


def by_name(name: str) -> str | None:
    if PurePosixPath(name).name in _LOCK_NAMES:
        return "lock file"
    return "generated" if name.endswith(_GENERATED_ENDINGS) else None


def says_generated(data: bytes) -> bool:
    return _GENERATED_HEADER.search(data[:400]) is not None


def is_source(name: str) -> bool:
    """Such a file is never taken for binary: a stray byte in it must not hide it."""
    path = PurePosixPath(name.lower())
    return (path.suffix or path.name) in _SOURCE_ENDINGS
