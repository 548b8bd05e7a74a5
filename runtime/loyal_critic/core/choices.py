"""The values that an option can take. The command line lists them without loading the rest."""

from typing import Literal

Effort = Literal["low", "medium", "high", "xhigh", "max"]
FailOn = Literal["block", "revise"]
Source = Literal["project", "web", "none"]
