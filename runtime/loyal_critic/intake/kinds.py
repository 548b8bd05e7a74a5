"""Why a changed file is not shown. Only a harmless reason lets the rest be judged."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Listed
from loyal_critic.core.sources import is_prose
from loyal_critic.core.text import some
from loyal_critic.intake.text import encodable

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

CONFIG_FOLDER = ".loyal-critic"
LINK, GITLINK = "120000", "160000"  # git's modes

LOCK, GENERATED, MEDIA, EXCLUDED = "lock file", "generated", "media", "excluded"
OUTPUTS = "notebook outputs"
HARMLESS = LOCK, GENERATED, MEDIA, EXCLUDED, OUTPUTS

BINARY, LFS, ENCRYPTED, DENIED = "binary", "in Git LFS", "encrypted", "denied"
FILTERED, SUBMODULE, NESTED, SPECIAL = "filtered", "submodule", "nested repository", "special file"
_CAUSES = {
    BINARY: "binary, and not media",
    LFS: "kept in Git LFS, and not media",
    ENCRYPTED: "encrypted in the repository",
    DENIED: "a deny rule in Claude Code's settings covers it",
    FILTERED: "behind a git filter; after `git add`, what git stored can be read",
    SUBMODULE: "a submodule; review its change from its own folder",
    NESTED: "a repository of its own; review it from its own folder",
    SPECIAL: "not an ordinary file",
}

_LOCKS = """
    package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock
    poetry.lock uv.lock pdm.lock Pipfile.lock pylock.toml pixi.lock conda-lock.yml Cargo.lock
    go.sum go.work.sum Gemfile.lock composer.lock mix.lock pubspec.lock Podfile.lock flake.lock
    Package.resolved packages.lock.json gradle.lockfile .terraform.lock.hcl
"""
_MEDIA = """
    .png .apng .jpg .jpeg .gif .webp .avif .heic .bmp .ico .icns .tif .tiff .psd .pdf
    .mp3 .wav .ogg .opus .flac .aac .m4a .mp4 .m4v .mov .webm .mkv .avi
    .ttf .ttc .otf .woff .woff2 .eot
"""
_LOCK_NAMES, _MEDIA_ENDINGS = frozenset(_LOCKS.split()), frozenset(_MEDIA.split())
_DATA = """
    .csv .tsv .json .jsonl .ndjson .geojson .xml .svg .log .out .dat .snap .har .po .ipynb
"""
_BULK_CHARS, _BULK_LINE = 4_000, 400  # a smaller file is likelier to be config than data
_GENERATED_ENDINGS = (".min.js", ".min.css", ".js.map", ".css.map")
_GENERATED_HEADER = re.compile(
    rb"^[ \t]*(#|//|/?\*|--|<!--|;).*(@generated\b|generated\b.*do not edit)", re.I | re.M
)
_LITTER = re.compile(r"(^|/)(\.DS_Store|Thumbs\.db|__pycache__/[^/]+\.pyc|\.[^/]+\.sw[op])$")


def by_name(name: str) -> str | None:
    if PurePosixPath(name).name in _LOCK_NAMES:
        return LOCK
    return GENERATED if name.endswith(_GENERATED_ENDINGS) else None


def says_generated(data: bytes) -> bool:
    return _GENERATED_HEADER.search(data[:400]) is not None


def is_media(name: str) -> bool:
    """Asked only of what cannot be shown, so that text is read under any name."""
    return PurePosixPath(name).suffix.lower() in _MEDIA_ENDINGS


def is_bulk(name: str, shown: str) -> bool:
    """Data by its name, or by lines that no one wrote by hand."""
    is_dense = not is_prose(name) and len(shown) > _BULK_LINE * (shown.count("\n") + 1)
    is_data = PurePosixPath(name).suffix.lower() in _DATA.split()
    return len(shown) > _BULK_CHARS and (is_data or is_dense)


def is_litter(name: str) -> bool:
    """What tools leave lying about. It is harmless only until someone adds it to git."""
    return _LITTER.search(name) is not None


def is_excluded(name: str, patterns: tuple[str, ...]) -> bool:
    """A change to the config is always read, since the next change is judged by it."""
    if not patterns or name.startswith(f"{CONFIG_FOLDER}/"):
        return False
    return exclusions(patterns).match_file(encodable(name))


@lru_cache(maxsize=4)
def exclusions(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(re.sub(r"^(!?)\./", r"\1/", line) for line in patterns)


def refuse_unread(listed: Iterable[Listed]) -> None:
    unread = [
        f"{item.name} ({_CAUSES.get(item.why, item.why)})"
        for item in listed
        if item.why not in HARMLESS
    ]
    if unread:
        raise BadInput(
            f"No seat can read this part of the change, so it cannot pass: {some(unread)}. To leave"
            " a file out on purpose, list it under `exclude` in your own config.yaml, or in"
            f" {CONFIG_FOLDER}/config.yaml in the commit that the change starts from. An untracked"
            " file can also go in .gitignore."
        )
