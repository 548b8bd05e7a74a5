"""The plan gate: a plan is screened before Claude Code asks the user to approve it.

hooks/screening.py starts this, and writes its note into the plan file.
"""
