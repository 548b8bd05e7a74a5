"""The rules, with no I/O: what is judged, what was said, and what follows from it."""
