"""The loop, what a model is sent, and how its reply is checked."""

from loyal_critic.engine.loop import Engine, Watcher, call_for, for_teammate, unwatched

__all__ = ["Engine", "Watcher", "call_for", "for_teammate", "unwatched"]
