"""Live debates: Claude Code teammates take the turns, and the runtime referees."""
