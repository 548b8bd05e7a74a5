"""Replays replies from a file: `scripted:PATH`. For demos, tests and trying out prompts.

The file is a JSON object from a call's key, or a glob of keys, to its reply. A reply is an
object, or a string for prose. A list gives successive attempts, and its last one repeats.
"""

import json
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

from loyal_critic.backends import Backend
from loyal_critic.core.calls import RECORDING, Call, CallFailed, Reply, Usage


class ScriptedBackend(Backend):
    def __init__(self) -> None:
        self._attempts: Counter[str] = Counter()

    async def ask(self, call: Call) -> Reply:
        path = Path(call.setting.model)
        try:
            script = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise CallFailed("missing", f"Cannot read the script {path}: {error}") from None
        matching = (pattern for pattern in script if fnmatchcase(call.key, pattern))
        key = call.key if call.key in script else next(matching, None)
        if key is None:
            raise CallFailed("missing", f"The script {path} has no reply for {call.key}.")
        reply = script[key]
        if isinstance(reply, list):
            reply = reply[min(self._attempts[call.key], len(reply) - 1)] if reply else ""
        self._attempts[call.key] += 1
        text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
        return Reply(text, RECORDING, Usage(cost_usd=0.0))


def payer(project: str) -> None:
    """A recording costs nothing."""
