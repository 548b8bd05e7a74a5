"""What must not reach a model, a log or an output.

`masking` replaces the secrets that `by_content` finds in any text, and that `file_values` finds
in a file that `file_names` knows as secret. `log_masking` does so for a run's events. A file that
the user's `deny_rules` cover is not shown at all.
"""
