"""The rules, with no I/O: what is judged, what was said, and what follows from it."""

from typing import dataclass_transform

import msgspec


@dataclass_transform(frozen_default=True)
class Frozen(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An immutable value that round-trips through JSON."""
