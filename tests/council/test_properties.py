"""Whatever the models say, in whatever order, the bounds hold."""

import json
import re
from collections import Counter

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from loyal_critic import formats
from loyal_critic.core.calls import CallFailed
from loyal_critic.core.entries import Claim, Renamed
from loyal_critic.formats import most_calls
from support.script import (
    FLAW,
    PLAN,
    Court,
    cite,
    convened,
    framing,
    link,
    objection,
    opinion,
    owed,
    ruled,
    score,
    to_rule,
    turn,
)

FALSE = "Nothing is ever backed up."
EVIDENCE = [
    cite(),
    cite("Keys are named"),
    cite(FALSE),
    cite(FLAW, "other.md"),
    link("http://x"),
    None,
]
SEVERITIES = ["blocker", "blocker", "major", "minor"]
ACCEPTED = "We accept that idle users are signed out."
WORDS = [ACCEPTED, "idle users", "No customer may be signed out.", ""]
OPTIONS = ["move", "stay"]


def any_model(random, debate):
    strictness = random.choice([0.1, 0.3, 0.7])

    def objections(call):
        own = re.search(r"You argue for (\w+)", call.prompt)
        against = [option for option in OPTIONS if not own or option != own[1]]
        return [
            objection(
                f"Flaw {random.random()}",
                random.choice(EVIDENCE),
                random.choice(against) if debate else "",
                random.choice(SEVERITIES),
            )
            for _ in range(random.choice([0, 1, 1, 2] if "opening" in call.key else [0] * 5 + [1]))
        ]

    def model(call):
        if random.random() < 0.03:
            return random.choice(["Looks fine!", {}, CallFailed("overloaded", "Busy.")])
        if call.key.endswith("/repair"):
            return {"repairs": [{"number": 1, "evidence": random.choice(EVIDENCE)}]}
        if call.key.startswith("framing"):
            return framing(*OPTIONS)
        if "claims" not in call.setting.schema["properties"]:
            answers = [a | {"evidence": random.choice(EVIDENCE)} for a in owed(call.prompt)]
            return turn(*objections(call), answers=answers)
        ids = to_rule(call.prompt)
        random.shuffle(ids)
        causes = [[id] for id in ids]
        if len(ids) > 1 and not debate and random.random() < 0.5:
            causes[-2:] = [ids[-2:]]
        claims = [
            ruled(id, random.choice(SEVERITIES), random.random() < strictness, also=also)
            | {"taken_knowingly": random.random() < 0.3, "user_words": random.choice(WORDS)}
            | {"evidence": random.choice([None, *EVIDENCE])}
            for id, *also in causes
        ]
        return opinion(
            *claims,
            objections=objections(call),
            scores=[score(option, random.randrange(4), "plan") for option in OPTIONS] * debate,
            missing=random.sample(["people", "premise", "feasibility"], random.choice([0, 0, 1])),
        )

    return model


def assert_earned(court, verdict):
    """From the replies alone: all that was serious was ruled on, and no blocker is upheld."""
    replies = {key: json.loads(r.reply.text) for key, r in court.ledger.replies.items()}
    claims = court.ledger.claims
    ids = {claim.text: claim.id for claim in claims.values()}
    renamed = {old: new for one in court.ledger.all(Renamed) for old, new in one.ids.items()}
    last = {
        (renamed.get(id, id), key.rpartition("/")[2]): ruling
        for key, reply in replies.items()
        for ruling in reply.get("claims", ())
        for id in (ruling["claim"], *ruling["also"])
    }
    for raised in (one for reply in replies.values() for one in reply.get("objections", ())):
        if raised["severity"] != "minor":
            assert {(ids[raised["claim"]], way) for way in ("forward", "reversed")} <= last.keys()
    for (id, _), ruling in last.items():
        upheld = all(test["met"] for test in ruling["criteria"]) and ruling["severity"] == "blocker"
        accepted = ruling["taken_knowingly"] and ruling["user_words"] == ACCEPTED
        lost = verdict.scores and claims[id].option != verdict.scores[0].option
        assert not upheld or accepted or lost or verdict.outcome == "undecided"


@settings(max_examples=90, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(["council", "review", "debate", "screen"]), st.randoms(use_true_random=True))
def test_no_replies_break_the_cap_block_without_a_quote_or_pass_a_blocker(tmp_path, format, random):
    (tmp_path / "plan.md").write_text(PLAN)
    debate, screen = format == "debate", format == "screen"
    run = convened(
        tmp_path,
        format := format.replace("screen", "review"),
        screen=screen,
        files=("plan.md",),
        question="Move?" * debate,
        compare="none",
        brief=ACCEPTED,
    )
    bound = most_calls(run.read())
    court = Court(run, {"*": any_model(random, debate)}).drive()
    verdict = court.verdict

    assert verdict.rounds <= formats.named(format).most_rounds
    assert len({key for key in court.keys if not re.search("^late|/repair$", key)}) <= bound
    assert max(Counter(court.keys).values()) <= 2
    assert (verdict.outcome is None) == (verdict.status == "incomplete")

    blockers = [i for i in verdict.issues if i.open and i.severity == "blocker"]
    assert verdict.gate != "block" or any(
        i.evidence.quote in PLAN for i in blockers if i.evidence.quoted
    )
    assert verdict.gate not in ("block", "undecided") or blockers
    if verdict.status == "complete" and not verdict.fails("block"):
        assert_earned(court, verdict)
    assert [i.id for i in verdict.issues] == [f"C{n + 1}" for n in range(len(verdict.issues))]
    for issue in (issue for issue in verdict.issues if issue.disposition != "noted"):
        assert any(r.move in ("rebut", "concede") for r in court.ledger.responses(issue.id))

    struck = [claim.text for claim in court.ledger.all(Claim) if claim.struck]
    for call in court.model.log:
        if "/ruling/" in call.key and not re.search("<<\\w+ your (last )?reply>>", call.prompt):
            assert not any(text in call.prompt for text in (FALSE, *struck))
