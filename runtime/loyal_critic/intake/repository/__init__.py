"""What git knows of the work: where it starts, which files differ, and copies of a revision."""
