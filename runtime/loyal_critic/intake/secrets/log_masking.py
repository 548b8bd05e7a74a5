"""A run's events with their secrets masked. Every output is made from those events."""

import json
import re
from typing import Any

from loyal_critic.intake.secrets.masking import hidden, mask

# A run is found and resumed by these, and an issue known again by its fingerprint.
_KEPT = ("terms", "project", "run", "key", "model", "thread", "fingerprint")
_OF_A_FILE = ("text", "old_text", "patch", "quote", "excerpt")
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_LENIENT = json.JSONDecoder(strict=False)


def of_new(event: dict[str, Any]) -> dict[str, Any]:
    """Intake has masked the exhibits, which are most of a log."""
    return dict(Redactor((*_KEPT, "exhibits")).apply(event))


class Redactor:
    """Masks the events of one run in order.

    A model that was shown a secret may repeat it with nothing beside it that gives it away, so
    `learn` remembers the secrets of what it was shown.
    """

    def __init__(self, skipped: tuple[str, ...] = _KEPT) -> None:
        self._skipped = skipped
        self._marks: dict[str, str] = {}
        self._known: re.Pattern[str] | None = None

    def learn(self, event: dict[str, Any]) -> None:
        shown = [*event.get("matter", {}).get("exhibits", ()), *event.get("evidence", ())]
        for part in (*shown, event.get("matter", {})):
            for key in (*_OF_A_FILE, "question", "brief", "intent"):
                found = hidden(part.get(key) or "", _file(part))
                # A plain word could as well be one of the log's own.
                self._marks |= {v: m for v, m in found.items() if len(v) > 7 and not _is_word(v)}
        if self._marks:
            longest_first = sorted(self._marks, key=len, reverse=True)
            self._known = re.compile("|".join(map(re.escape, longest_first)))

    def apply(self, value: Any, name: str = "") -> Any:
        if isinstance(value, str):
            text = mask(value, name)
            return self._known.sub(lambda v: self._marks[v[0]], text) if self._known else text
        if isinstance(value, list | tuple):
            return [self.apply(item) for item in value]
        if isinstance(value, dict):
            return {key: self._field(value, key) for key in value}
        return value

    def _field(self, owner: dict[str, Any], key: str) -> Any:
        if key in self._skipped:
            return owner[key]
        if key == "text" and "model" in owner:
            return self._reply(owner[key])
        return self.apply(owner[key], _file(owner) if key in _OF_A_FILE else "")

    def _reply(self, text: str) -> str:
        """String by string, so that the answer keeps its form."""

        def masked(string: re.Match[str]) -> str:
            try:
                plain = _LENIENT.decode(string[0])
            except ValueError:
                return mask(string[0])
            shown = self.apply(plain)
            return string[0] if shown == plain else json.dumps(shown)

        try:
            json.loads(text)
        except (ValueError, RecursionError):
            return str(self.apply(re.sub(_STRING, masked, text)))
        return re.sub(_STRING, masked, text)


def _file(part: dict[str, Any]) -> str:
    name = part.get("name") or part.get("path")
    return name if isinstance(name, str) else ""


def _is_word(value: str) -> bool:
    return re.fullmatch(r"[a-z_ -]+", value) is not None
