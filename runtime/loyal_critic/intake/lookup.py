"""The project's files, for the quote check. It is opened only if a quote comes from it."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from loyal_critic.checkouts import is_repository
from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit
from loyal_critic.intake import readable
from loyal_critic.intake.assemble import gather
from loyal_critic.intake.documents import changed
from loyal_critic.intake.git import Git, fields
from loyal_critic.intake.project import Project
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.text import read_capped


class Lookup:
    def __init__(self, root: str) -> None:
        self._root = Path(root)
        self._texts: dict[str, str | None] = {}

    def read(self, path: str) -> str | None:
        if path not in self._texts:
            self._texts[path] = self._project.read(path) if self._project else None
        return self._texts[path]

    def again(self, judged: Exhibit) -> str:
        """An exhibit's text as its file now gives it. Empty if that is gone or unreadable."""
        name, project = judged.name, self._project
        if not (project and (judged.origin or judged.pictures)):
            return self.read(name) or ""
        with suppress(KeyError, OSError, BadInput):
            data = read_capped(readable.shared(project, [name])[name])
            if judged.kind == "change":
                return mask(changed.text_of(name, data) or "", name)
            return gather(project, files=[name]).exhibits[0].text
        return ""

    def ending_in(self, path: str) -> list[str]:
        return [name for name in self._tracked if name.endswith(f"/{path}")]

    @cached_property
    def _project(self) -> Project | None:
        return Project.at(self._root) if self._root.is_dir() else None

    @cached_property
    def _tracked(self) -> list[str]:
        return fields(Git(self._root).run("ls-files", "-z")) if is_repository(self._root) else []
