"""The default back end: each call is a fresh, confined Claude Code.

Only `session`, `tally` and `guarding` import the SDK, and they are loaded when first needed.
"""

from loyal_critic.backends.claude.account import payer
from loyal_critic.backends.claude.backend import ClaudeBackend

__all__ = ["ClaudeBackend", "payer"]
