"""GitHub and GitHub Enterprise, through the user's own `gh`, which alone sees their token."""
