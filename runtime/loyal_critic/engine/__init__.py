"""The loop, what a model is sent, and how its reply is checked."""

from loyal_critic.engine.loop import ATTEMPTS, Engine, Watcher, call_for, for_teammate, unwatched

__all__ = ["ATTEMPTS", "Engine", "Watcher", "call_for", "for_teammate", "unwatched"]
