"""From a request to the terms of a run, and its first event."""
