"""The project's files, for the quote check. It is opened only if a quote comes from it."""

from functools import cached_property
from pathlib import Path

from loyal_critic.intake.git import Git, fields
from loyal_critic.intake.project import Project, is_repository


class Lookup:
    def __init__(self, root: str) -> None:
        self._root = Path(root)
        self._texts: dict[str, str | None] = {}

    def read(self, path: str) -> str | None:
        if path not in self._texts:
            self._texts[path] = self._project.read(path) if self._project else None
        return self._texts[path]

    def ending_in(self, path: str) -> list[str]:
        return [name for name in self._tracked if name.endswith(f"/{path}")]

    @cached_property
    def _project(self) -> Project | None:
        return Project.at(self._root) if self._root.is_dir() else None

    @cached_property
    def _tracked(self) -> list[str]:
        return fields(Git(self._root).run("ls-files", "-z")) if is_repository(self._root) else []
