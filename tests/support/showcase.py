"""Whole runs of each format, with the kind of words that real ones have, for the report."""

import json
import subprocess
from pathlib import Path

from loyal_critic.core.calls import CallFailed, Reply, Usage
from loyal_critic.core.entries import Appeal
from loyal_critic.formats.grill import questions as grills
from loyal_critic.formats.stages import appeal as appeals
from support.script import (
    QUIET,
    answer,
    cite,
    dutiful,
    framing,
    hold,
    link,
    objection,
    opinion,
    owed,
    point,
    ruled,
    score,
    to_rule,
    turn,
)

EXPIRED = "A session that is not found\n   there is treated as expired."
BACKGROUND = (
    "The shop keeps 400,000 live sessions, carts included, in its main Postgres database, where "
    "they cause 38% of all writes. The plan moves them to a managed Redis: two days of writing to "
    "both stores, then a flag that switches reads. It requires that no customer is signed out."
)
QUESTION = "Is this plan to move sessions to Redis ready to go ahead?"
ACCEPTED = "We can live with losing a second of writes."
STUDY = "https://research.example/four-day-week?year=2&lang=en"


def raised(claim, quote, failure, option="", path="plan.md"):
    evidence = cite(quote, path) if quote else None
    return objection(claim, evidence, option, "major") | {"failure": failure}


def rulings(*claims, **fields):
    """A judge that rules on whichever of these claims it is asked about."""
    return lambda call: opinion(
        *(claim for claim in claims if claim["claim"] in to_rule(call.prompt)), **fields
    )


def said(title, tipped, fix="", converged="", split="", **fields):
    return dict(title=title, tipped=tipped, fix=fix, converged=converged, split=split, **fields)


def council(folder):
    """Every end that an objection can come to, short of an appeal."""
    (folder / "plan.md").write_text(Path(__file__).with_name("redis-plan.md").read_text("utf-8"))
    memory = said(
        "Evictions are alerted on, but not prevented",
        "No eviction policy is named.",
        "Set `maxmemory-policy noeviction`.",
        split="Whether 800 MB of sessions can ever fill 4 GB.",
        would_settle="The provider's default eviction policy.",
    )
    agreed = (
        ruled("C1"),
        ruled(
            "C2",
            "major",
            taken_knowingly=True,
            user_words=ACCEPTED,
            **said("A failover can lose a second of writes", "The plan names and accepts it."),
        ),
        ruled("C4", holds=False, **said("There is no way back", "Step 3 keeps both stores.")),
        ruled("C5", "minor", **said("Nobody owns the alerts", "None is named.", "Name a rota.")),
    )
    script = {
        "1/opening/judge": opinion(background=BACKGROUND),
        "1/opening/steelman": turn(
            position="The plan is staged and reversible.\n\nIt takes 38% of writes off Postgres."
        ),
        "1/opening/red-team": turn(
            raised(
                "Only sessions that change between Monday and Wednesday reach Redis.",
                EXPIRED,
                "Everyone who stayed away for those two days is signed out, and loses a cart.",
            ),
            raised("A failover loses writes.", "can lose the last second", "A cart is lost."),
            raised("Redis may evict sessions.", "on any eviction", "Customers are signed out."),
            raised("Redis is open to the internet.", "reachable from anywhere", "Theft.")
            | {"severity": "minor"},
            position="Sessions last 30 days, and the plan copies two days' worth.",
        ),
        "1/opening/context-keeper": turn(
            raised("The table is dropped.", "drop the table", "No rollback is left."),
            raised("The alerts have no owner.", "", "An eviction goes unseen."),
            position="The figures add up. Two steps need a closer look.",
        ),
        "*/repair": {"repairs": []},
        "1/defence/steelman": turn(
            answers=[
                answer("C1", "concede", "Nothing copies them.", moved_by="The 30-day expiry."),
                *(answer(id) for id in ("C2", "C3", "C4", "C5")),
            ],
            position="The first objection is right. The rest are costs that the plan has weighed.",
        ),
        "*/ruling/forward": rulings(*agreed, ruled("C3", "major", **memory)),
        "*/ruling/reversed": rulings(*agreed, ruled("C3", holds=False, **memory)),
        "*": dutiful,
    }
    return hold(
        folder, script, question=QUESTION, brief=ACCEPTED, files=("plan.md",), proposal=True
    )


def appealed(folder):
    """One appeal that brings nothing, and one that overturns the blocker."""
    court, fact = council(folder), "A backfill job copies every live session on Tuesday."
    overturned = ruled("C1", holds=False, tipped="The backfill copies the idle sessions.")
    change = {"subject": "C1", "ground": "G1", "reason": "It is new."}
    court.model.script |= {
        "appeal-2/triage/judge": {"items": [{"user_words": fact, "touches": ["C1"]}]},
        "appeal-2/ruling/forward": opinion(overturned, changes=[change]),
        "appeal-2/ruling/reversed": opinion(overturned, changes=[change]),
    }
    for text in ("Are you sure? I disagree.", fact):
        court.drive(appeals.begin(court.ledger, Appeal(text=text)))
    return court


def incomplete(folder, detail="The model is overloaded."):
    script = QUIET | {
        "1/opening/red-team": turn(objection()),
        "1/defence/steelman": CallFailed("auth", detail),
    }
    return hold(folder, script)


def reviewed_again(folder):
    def git(*args):
        who = ("-c", "user.name=A", "-c", "user.email=a@example.com")
        subprocess.run(["git", *who, *args], cwd=folder, check=True, capture_output=True)

    def review(body, found, *claims):
        source.write_text(f"def refund(order, amount):\n{body}    return order.save()\n")
        script = {"1/opening/contrarian": turn(*found), **QUIET, "*/ruling/*": rulings(*claims)}
        script = {"recheck/opening/judge": opinion(objections=found)} | script
        return hold(folder, script | {"*": dutiful}, "review", diff=True)

    def flaw(claim, quote):
        return raised(claim, quote, "Money is paid out twice.", path="refunds.py")

    source = folder / "refunds.py"
    source.write_text("def refund(order, amount):\n    raise NotImplementedError\n")
    git("init", "-b", "main"), git("add", "."), git("commit", "-m", "Begin")
    pay = "    gateway.pay(order.card, amount)\n"
    cap = said("A refund can exceed the order", "The amount is checked now.")
    retry = said("A retry pays twice", "No key is sent.", "Pass `idempotency_key`.")
    old = [flaw("The amount is not capped.", pay), flaw("A retry repeats the payment.", pay)]
    review(pay, old, ruled("C1", **cap), ruled("C2", "major", **retry))
    check = "    if amount > order.total:\n        raise TooMuch(amount)\n"
    cap["evidence"] = cite("if amount > order.total:", "refunds.py")
    partial = said("Partial refunds can add up to too much", "Earlier ones are not counted.")
    return review(
        check + pay,
        [flaw("Earlier refunds are ignored.", "amount > order.total")],
        *(ruled("C1", holds=False, **cap), ruled("C2", "major", **retry), ruled("C3", **partial)),
    )


def choice(folder, format="council", script=(), **request):
    options = ("Adopt the four-day week", "Keep five days")
    cover = said("Support goes unstaffed on Fridays", "No rota is offered.", "Stagger days off.")
    scores = [score("adopt-the-four-day", 3), score("keep-five-days", 2)]
    scores[0]["merits"][2] |= {"points": 1, "reason": "A benefit is hard to take back."}
    against = raised("Fridays go unstaffed.", "", "Tickets wait three days.", "adopt-the-four-day")
    script = dict(script) | {
        "framing/*": framing(*options, source="web", motion="The studio should work four days."),
        "*/opening/judge": opinion(scores=scores, background="A studio of 14 loses 3 a year."),
        "1/opening/red-team": turn(against),
        "*/ruling/*": rulings(ruled("C1", "major", **cover), scores=scores),
        "*": dutiful,
    }
    question = "Should our design studio move to a four-day week?"
    return hold(folder, script, format, question=question, **request)


def debate(folder, format="debate", **request):
    def opens(call):
        first = call.key.endswith("1")
        analysis = "\n\n".join(["Trials kept output level while fewer people left. " * 15] * 5)
        claim = "Output held in most trials." if first else "Every trial lost revenue."
        found = [] if first else [raised("Fridays go unstaffed.", "", "Tickets wait.", option)]
        return turn(*found, points=[point(claim)], position=analysis)

    def checks(call):
        result = "refuted" if call.key.endswith("1") else "confirmed"
        ids = ["P2", "C1"] if result == "refuted" else ["P1"]
        sources = [link(STUDY), link("https://unseen.example/page")]
        found = [
            {"claim": id, "evidence": source, "reason": "Revenue rose 1.4%.", "result": result}
            for id, source in zip(ids, sources, strict=False)
        ]
        return Reply(json.dumps({"checks": found}), "opus", Usage(cost_usd=0.02), urls=(STUDY,))

    option = "adopt-the-four-day"
    script = {
        "0/opening/stance-*": opens,
        "*/turn-*": lambda call: turn(answers=owed(call.prompt), position="It turns on cover."),
        "*/fact-check/*": checks,
    }
    return choice(folder, format, script, **request)


def duel(folder):
    return debate(folder, "duel", against="codex", model="opus")


def grill(folder):
    def node(id, question, stakes="high", **fields):
        why, recommended = "The rollout depends on it.", "Copy them before the switch."
        told = {"topic": id, "question": question, "why": why, "recommended": recommended}
        cases = [{"answer": recommended, "because": "Nobody is signed out."}]
        return dict(id=id, stakes=stakes, cases=cases, **told, **fields)

    def clear(call):
        reply = {"reason": "It is plain.", "conflict": None, "clear": True}
        return reply | {"decision": "Old sessions are copied first.", "because": "Carts matter."}

    keys = {"evidence": cite("Keys are named sess:<id>."), "already_answered": "sess:<id>"}
    tree = [
        node("Idle sessions", "What happens to sessions that are idle at the switch?"),
        node("Backfill", "When does the copy run?"),
        node("Rollback", "Who decides to roll back?"),
        node("Key names", "How are keys named?", "low", **keys),
        node("Dashboards", "Who builds them?", "low"),
    ]
    script = {"tree/*": {"decisions": tree}, "*/judge": clear, "*": {"decisions": []}}
    court = hold(folder, script, "grill")
    for words in ("We copy them first, since carts matter.", "ok", "I don't know"):
        court.drive(grills.said(court.ledger, words))
    return court


def crowded(folder, words, many=10):
    """A run in which every text is one of these `words`, with `many` objections from each seat."""
    (folder / "plan.md").write_text("\n".join(words), encoding="utf-8")

    def word(n):
        return words[n % len(words)]

    def opens(call):
        found = (raised(f"{word(n)} {call.key}", word(n), word(n + 1)) for n in range(many))
        return turn(*found, position="\n\n".join(words))

    def defends(call):
        return turn(answers=[a | {"text": word(1)} for a in owed(call.prompt)], position=word(2))

    claims = [
        ruled(f"C{n + 1}", ("blocker", "major", "minor")[n % 3], n % 4 != 3, **said(*[word(n)] * 5))
        for n in range(3 * many)
    ]
    script = {
        "1/opening/judge": opinion(background=" ".join(words)),
        "1/opening/*": opens,
        "1/defence/*": defends,
        "1/ruling/*": rulings(*claims, assumptions=words),
    }
    return hold(folder, script, question=word(0), brief=word(1), files=("plan.md",), proposal=True)
