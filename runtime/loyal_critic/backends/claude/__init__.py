"""The default back end: each call is a fresh, confined Claude Code."""

from loyal_critic.backends.claude.client import client_path

__all__ = ["client_path"]
