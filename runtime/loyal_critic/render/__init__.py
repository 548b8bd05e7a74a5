"""Verdicts and logs as text, Markdown, JSON, SARIF and HTML. Nothing here decides anything."""
