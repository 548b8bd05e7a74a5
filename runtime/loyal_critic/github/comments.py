"""What is posted on a pull request."""

from loyal_critic.core.value import Frozen

MARK = "<!-- loyal-critic "  # each comment of ours begins so
LONGEST = 65_536  # characters that GitHub takes in one comment


class Inline(Frozen):
    """A comment on some lines, or with none on the whole file."""

    path: str
    body: str
    first: int = 0
    last: int = 0
    removed: bool = False  # the lines are those of the file before the change
