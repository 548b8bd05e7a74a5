"""Runs a model's script against the project, confined, on scratch copies.

    with Sandbox(matter, Setup(), private_folder) as sandbox:
        proof = sandbox.prove(script, places)

This is the only package that runs a project's code.
"""

from loyal_critic.sandbox.jobs import Limits, Unavailable
from loyal_critic.sandbox.proving import Sandbox, Setup, self_test

__all__ = ["Limits", "Sandbox", "Setup", "Unavailable", "self_test"]
