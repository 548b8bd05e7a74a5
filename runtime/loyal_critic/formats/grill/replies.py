"""The forms in which a grill's models answer. Those of `core/replies.py` set the pattern."""

from typing import Literal

from loyal_critic.core.replies import ChangedAnswer, Citation, Stakes
from loyal_critic.core.value import Frozen


class Rationale(Frozen):
    """What speaks for one answer to a grill's question."""

    answer: str
    because: str


class Node(Frozen, kw_only=True):
    id: str
    topic: str
    evidence: Citation | None = None
    already_answered: str = ""
    why: str
    stakes: Stakes
    depends_on: tuple[str, ...] = ()
    question: str
    options: tuple[str, ...] = ()
    cases: tuple[Rationale, ...] = ()
    recommended: str


class Moot(Frozen):
    id: str
    reason: str


class Tree(Frozen):
    decisions: tuple[Node, ...]
    moot: tuple[Moot, ...] = ()


class Survey(Tree):
    """The first tree, with what heads the record."""

    title: str = ""
    background: str = ""


class Conflict(Frozen, kw_only=True):
    user_words: str
    decision: str = ""
    earlier_words: str = ""
    evidence: Citation | None = None


class Assessment(Frozen, kw_only=True):
    reason: str
    conflict: Conflict | None
    clear: bool
    only_accepts: bool = False
    decision: str
    letter: Literal["a", "b", "c", "d", "none"] = "none"
    because: str = ""
    revises: ChangedAnswer | None = None
    follow_up: str = ""
    cases: tuple[Rationale, ...] = ()
    recommended: str = ""
