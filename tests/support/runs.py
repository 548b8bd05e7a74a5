"""One scripted run of each format, for tests that must hold for all of them."""

from loyal_critic.formats.grill import questions
from loyal_critic.store import results
from support.script import (
    BLOCKED,
    answer,
    cite,
    dutiful,
    framing,
    objection,
    opinion,
    point,
    ruling_all,
    score,
    turn,
)

_SCORES = [score("move", 3, "plan"), score("stay", 1, "plan")]
_ANALYSIS = "This is my analysis of it. " * 90
_CHECKED = {"evidence": cite(), "reason": "The plan says otherwise.", "result": "refuted"}
_NODE = {
    "id": "misses",
    "topic": "Cache misses",
    "evidence": cite(),
    "already_answered": "",
    "why": "Idle customers would be signed out.",
    "stakes": "high",
    "depends_on": [],
    "question": "What happens to a session that is only in Postgres?",
    "options": [],
    "cases": [{"answer": "Fall back to Postgres.", "because": "Nobody is signed out."}],
    "recommended": "Fall back to Postgres.",
}
_SETTLED = {
    "reason": "It says what happens.",
    "conflict": None,
    "clear": True,
    "only_accepts": False,
    "decision": "Backfill first.",
    "letter": "none",
    "because": "",
    "revises": None,
    "follow_up": "",
    "cases": [],
    "recommended": "",
}
_DEBATE = {
    "framing/clerk": framing("Move", "Stay"),
    "0/opening/judge": opinion(scores=_SCORES),
    "0/opening/stance-1": turn(points=[point("It is faster.")], position=_ANALYSIS),
    "0/opening/stance-2": turn(
        objection(option="move"), points=[point("It is safe.")], position=_ANALYSIS
    ),
    "*/fact-check/stance-1": {
        "checks": [{"claim": "P2", **_CHECKED}, {"claim": "C1", **_CHECKED, "result": "confirmed"}]
    },
    "*/fact-check/stance-2": {"checks": [{"claim": "P1", **_CHECKED, "evidence": None}]},
    "*/ruling/*": ruling_all("major", scores=_SCORES),
    "*": dutiful,
}
_ABOUT_THE_PLAN = {"files": ("plan.md",)}

# format: (request, script)
RUNS = {
    "council": (
        {**_ABOUT_THE_PLAN, "question": "Is the plan sound?"},
        {
            "framing/clerk": framing(source="project"),
            "1/opening/red-team": ["Prose.", turn(objection(evidence=cite("Not in the plan.")))],
            "1/opening/red-team/repair": {"repairs": [{"number": 1, "evidence": cite()}]},
            "1/ruling/reversed": ruling_all(holds=False),
            "2/argument/*": turn(answers=[answer("C1", "sharpen", evidence=cite("No customer"))]),
            "2/defence/*": dutiful,
            "2/ruling/*": ruling_all(),
        }
        | {key: reply for key, reply in BLOCKED.items() if "red-team" not in key},
    ),
    "review": (
        {**_ABOUT_THE_PLAN, "compare": "none"},
        {
            "1/opening/judge": opinion(),
            "1/opening/contrarian": turn(objection()),
            "*/ruling/*": ruling_all(),
            "*": dutiful,
        },
    ),
    "debate": ({**_ABOUT_THE_PLAN, "question": "Move or stay?"}, _DEBATE),
    "duel": ({**_ABOUT_THE_PLAN, "question": "Move or stay?", "against": "codex"}, _DEBATE),
    "grill": (
        _ABOUT_THE_PLAN,
        {
            "tree/*": {"decisions": [_NODE, _NODE | {"id": "again"}], "moot": []},
            "*/judge": _SETTLED,
            "*/interviewer": {"decisions": [], "moot": []},
        },
    ),
}


def to_the_end(court):
    """Drive a run to its verdict, answering for the user in a grill."""
    court.drive()
    while results.waiting(court.run):
        court.drive(questions.said(court.ledger, "We backfill first."))
    return court
