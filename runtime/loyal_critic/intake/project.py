"""The project under review, and what may be read of it."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from loyal_critic.checkouts import root_of
from loyal_critic.core.errors import BadInput
from loyal_critic.core.value import Frozen
from loyal_critic.intake import readable
from loyal_critic.intake.secrets import deny_rules
from loyal_critic.intake.secrets.file_names import BUILT_IN, is_secret_name
from loyal_critic.intake.text import encodable


class Project(Frozen):
    root: Path  # the git top level, else the folder
    cwd: Path
    rules: tuple[str, ...]  # the user's, in the syntax of Claude Code's Read(...) deny rules
    copy_of: Path | None = None  # the root by which the rules name a private copy's files

    @classmethod
    def at(cls, folder: Path, denied: Iterable[str] = ()) -> Self:
        """With today's deny rules, and any that its run began with."""
        cwd = Path(os.path.realpath(folder))
        if not cwd.is_dir():
            raise BadInput(f"{encodable(str(folder))} is not a folder. Start in the project.")
        if encodable(str(cwd)) != str(cwd):
            raise BadInput(f"The name of the folder {encodable(str(cwd))} is not UTF-8. Rename it.")
        root = root_of(cwd)
        earlier = Counter(denied) - Counter(BUILT_IN)  # the user may have one of these too
        return cls(root, cwd, deny_rules.users_rules(root, cwd)).with_rules(earlier)

    @property
    def denied(self) -> tuple[str, ...]:
        """The rules for a client: the user's, and one for each name of a secret file."""
        return (*BUILT_IN, *self.rules)

    def with_rules(self, more: Iterable[str]) -> Self:
        return replace(self, rules=tuple(dict.fromkeys((*self.rules, *more))))

    def copied_to(self, folder: Path) -> Self:
        """A private copy, in which the project's own rules hold."""
        return replace(self, root=folder, cwd=folder, copy_of=self.root)

    def name(self, path: str) -> str:
        """A path's name from the root. One outside the project stays absolute."""
        full = Path(os.path.normpath(self.root / path))
        if not full.is_relative_to(self.root):
            full = self._through_link(full)
        inside = full.is_relative_to(self.root)
        return encodable((full.relative_to(self.root) if inside else full).as_posix())

    def read(self, path: str) -> str | None:
        """The masked text of a file that seats may read, else None, whatever the path holds."""
        return readable.texts(self, [path]).get(path)

    def withholds(self, path: str | Path) -> bool:
        """Whether this name is secret or denied. The file need not exist."""
        full = Path(os.path.normpath(self.root / path))
        if self.denies(full):
            return True
        if full.is_relative_to(self.root):
            full = full.relative_to(self.root)  # the folders above say nothing of it
        return is_secret_name(full.as_posix())

    def lets_through(self, names: Iterable[str]) -> list[str]:
        """Of many plain names from the root, those that `withholds` would not. It is far faster."""
        rules, root = self.rules, self.copy_of or self.root
        return [n for n in names if not (is_secret_name(n) or _matches(rules, f"{root}/{n}"))]

    def denies(self, path: str | Path) -> bool:
        """Whether the user's own rules cover this name. Such a file is not even shown masked."""
        full = Path(os.path.normpath(self.root / path))
        if self.copy_of and full.is_relative_to(self.root):
            full = self.copy_of / full.relative_to(self.root)
        return _matches(self.rules, str(full))

    def _through_link(self, path: Path) -> Path:
        """The root may be reached by a link, as /tmp is on macOS."""
        try:
            real = path.resolve()
        except (OSError, ValueError, RuntimeError):
            return path
        return real if real.is_relative_to(self.root) else path


def holds_home(folder: Path) -> bool:
    """Whether it is the user's home folder, or above it. All their private files are then in it."""
    return Path.home().resolve().is_relative_to(folder)


def _matches(rules: tuple[str, ...], path: str) -> bool:
    # Case is ignored, since on macOS .ENV opens .env.
    name = path.lstrip("/").lower().replace("\n", " ")
    return any(pattern.search(name) for pattern in _compiled(rules))


@lru_cache(maxsize=16)
def _compiled(rules: tuple[str, ...]) -> list[re.Pattern[str]]:
    if not rules:
        return []
    from pathspec import GitIgnoreSpec

    found = []
    for rule in rules:
        try:
            patterns = GitIgnoreSpec.from_lines([rule[1:].lower()]).patterns
        except (ValueError, re.error):
            raise BadInput(
                f"The deny rule Read({rule}) is not a valid pattern. Mend it in Claude Code's"
                " settings."
            ) from None
        found += [pattern.regex for pattern in patterns if pattern.regex]
    return found
