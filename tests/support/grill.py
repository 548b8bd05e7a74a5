"""A plan, its tree of decisions, and a judge that settles whatever it is told."""

import re

from loyal_critic.formats.grill import questions
from loyal_critic.store import results
from support.messages_api import structured
from support.script import PLAN, cite, hold

CODE = "SESSION_DAYS = 30\n"


def cases(*answers):
    return [{"answer": answer, "because": f"It suits us to {answer.lower()}"} for answer in answers]


def node(id, stakes="high", **fields):
    answers = (*fields.get("options", ()), fields.get("recommended", f"The usual {id}"))
    return {
        "id": id,
        "topic": id,
        "evidence": None,
        "already_answered": "",
        "why": f"The switch hangs on {id}.",
        "stakes": stakes,
        "depends_on": [],
        "question": f"What about {id}?",
        "options": [],
        "cases": cases(*answers),
        "recommended": f"The usual {id}",
    } | fields


def tree(*nodes, moot=()):
    dropped = [{"id": id, "reason": "That answer covers it."} for id in moot]
    return {"decisions": list(nodes), "moot": dropped}


def settled(decision="It is settled.", **fields):
    return {
        "reason": "That can be built.",
        "conflict": None,
        "clear": True,
        "only_accepts": False,
        "decision": decision,
        "letter": "none",
        "because": "",
        "revises": None,
        "follow_up": "",
        "cases": [],
        "recommended": "",
    } | fields


def vague(**fields):
    asking = {"reason": "It names no time.", "follow_up": "How soon?", "recommended": "In a day"}
    return settled("", clear=False, cases=cases("In a day"), **asking) | fields


def conflict(user_words, decision="", earlier_words="", evidence=None, **fields):
    sides = {"decision": decision, "earlier_words": earlier_words, "evidence": evidence}
    asking = {"reason": "Both cannot hold.", "follow_up": "Which holds?"}
    return settled(conflict={"user_words": user_words, **sides}, **asking) | fields


def answer_in(prompt):
    return re.search(r"the person's answer>>\n(.*?)\n<<\w+ end>>", prompt, re.DOTALL)[1]


def judge(prompt):
    said = answer_in(prompt)
    return vague() if "depends" in said else settled(said)


TREE = tree(
    node("idle", options=["Backfill them", "Let them expire"], recommended="Backfill them"),
    node("timing", depends_on=["idle"]),
    node("rollback", options=["By flag", "By deploy"], recommended="By flag"),
    node("keys", evidence=cite("Keys are named sess:<id>."), already_answered="They are sess:ID."),
    node("dashboards", "low"),
)
SURVEY = {"title": "Move sessions to Redis", "background": "Sessions load Postgres."}
SCRIPT = {"tree/*": TREE | SURVEY, "*/judge": settled(), "*/interviewer": tree()}


def project(folder):
    (folder / "plan.md").write_text(PLAN)
    (folder / "settings.py").write_text(CODE)
    return folder


def grilled(folder, *answers, script=(), **request):
    """A grill in memory, after these answers."""
    script = SCRIPT | {"*/judge": lambda call: judge(call.prompt)} | dict(script)
    return say(hold(project(folder), script, "grill", **request), *answers)


def say(court, *answers):
    for words in answers:
        assert results.waiting(court.run), f"no question is open for {words!r}: {court.verdict}"
        court.drive(questions.said(court.ledger, words))
    return court


def seat(request, decisions=TREE):
    """The interviewer and the judge, behind a Messages server."""
    if "clear" in request.schema["properties"]:
        return structured(judge(request.user))
    return structured(tree() if "the person's answer" in request.user else decisions | SURVEY)
