"""What can be done to a stored run."""

from loyal_critic.runs.appeals import appeal
from loyal_critic.runs.driving import DRIVEN, LONGEST_SAID, conduct, resume, stop
from loyal_critic.runs.facts import add_fact
from loyal_critic.runs.grills import answer
from loyal_critic.runs.rechecks import recheck

__all__ = [
    "DRIVEN",
    "LONGEST_SAID",
    "add_fact",
    "answer",
    "appeal",
    "conduct",
    "recheck",
    "resume",
    "stop",
]
