"""Stored runs."""

from loyal_critic.store.finding import find, recent, runs
from loyal_critic.store.folder import home, new_id
from loyal_critic.store.run import LOG, Run

__all__ = ["LOG", "Run", "find", "home", "new_id", "recent", "runs"]
