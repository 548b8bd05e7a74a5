"""Agents of the user's own Claude Code: teammates in a live debate, and seats as subagents."""
