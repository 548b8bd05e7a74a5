"""The rules, with no I/O: what is judged, what was said, and what follows from it."""

import msgspec


class Frozen(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An immutable value that round-trips through JSON."""
