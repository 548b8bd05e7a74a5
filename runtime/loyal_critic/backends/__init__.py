"""Back ends: each turns a call into a reply, and knows nothing of the protocol."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from importlib import import_module

from loyal_critic.core.calls import BACKENDS, Call, CallFailed, Reply, Setting, split_model
from loyal_critic.core.errors import BadInput

# Has the lead start a subagent for a call, and returns what that files.
LEAD: ContextVar[Callable[[Call], Awaitable[Reply]] | None] = ContextVar("lead", default=None)


class Backend(ABC):
    async def check(self, project: str = "") -> None:  # noqa: B027
        """Raise CallFailed, without spending, if calls about this project are bound to fail."""

    def prepare(self, settings: Sequence[Setting]) -> None:  # noqa: B027
        """Hint that one call with each of these settings is likely to come soon."""

    @abstractmethod
    async def ask(self, call: Call) -> Reply:
        """Answer within the call's timeout, or raise CallFailed. Cancelling stops the spend."""

    async def close(self) -> None:  # noqa: B027
        """Leave no process or connection behind."""


class Backends(dict[str, Backend]):
    """The back ends of one run, by name. Each is imported and made when first needed."""

    def __missing__(self, name: str) -> Backend:
        self[name] = getattr(import_module(f"{__name__}.{name}"), BACKENDS[name].class_name)()
        return self[name]

    def of(self, model: str) -> Backend:
        return self[split_model(model)[0]]

    async def check(self, name: str, project: str = "") -> None:
        """Where isolated seats cannot sign in, the host's subagents take their place."""
        try:
            await self[name].check(project)
        except CallFailed as failure:
            if (name, failure.cause) != ("claude", "auth") or not LEAD.get():
                raise
            await self[name].close()
            self[name] = self["host"]

    async def close(self) -> None:
        for backend in self.values():
            await backend.close()


def validate(model: str) -> None:
    backend, name = split_model(model)
    if backend not in BACKENDS:
        raise BadInput(
            f"There is no back end {backend!r}. A model is NAME or BACKEND:NAME, "
            f"and the back ends are {', '.join(BACKENDS)}."
        )
    if name.startswith("-") or not (name.strip() or backend == "codex"):
        raise BadInput(f"{model!r} names no model. Write NAME or BACKEND:NAME.")
