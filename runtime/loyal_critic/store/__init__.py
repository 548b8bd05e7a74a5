"""Stored runs. What opens a log is loaded on first use, since a search needs none of it."""

from typing import TYPE_CHECKING

from loyal_critic.store.folder import LOG, new_id

if TYPE_CHECKING:
    from loyal_critic.store.lookup import find, recent, runs
    from loyal_critic.store.run import Run
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(name)
        import loyal_critic.store.lookup as lookup

        return getattr(lookup, name)


__all__ = ["LOG", "Run", "find", "new_id", "recent", "runs"]
