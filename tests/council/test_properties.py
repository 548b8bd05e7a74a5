"""Whatever the models say, in whatever order, the bounds hold."""

import re
from collections import Counter

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from loyal_critic.core.calls import CallFailed
from loyal_critic.core.entries import Claim
from loyal_critic.core.terms import MOST_ROUNDS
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
OPTIONS = ["move", "stay"]


def any_model(random, debate):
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
            for _ in range(random.choice([0, 1, 1, 2]))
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
        claims = [
            ruled(id, random.choice(SEVERITIES), random.random() < 0.6)
            | {"taken_knowingly": random.random() < 0.2}
            for id in to_rule(call.prompt)
        ]
        return opinion(
            *claims,
            objections=objections(call),
            scores=[score(option, random.randrange(4), "plan") for option in OPTIONS] * debate,
            missing=random.sample(["people", "premise", "feasibility"], random.choice([0, 0, 1])),
        )

    return model


@settings(max_examples=90, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(["council", "review", "debate"]), st.randoms(use_true_random=True))
def test_no_replies_break_the_cap_or_block_without_verified_evidence(tmp_path, format, random):
    (tmp_path / "plan.md").write_text(PLAN)
    debate = format == "debate"
    run = convened(tmp_path, format, files=("plan.md",), question="Move?" * debate, compare="none")
    bound = most_calls(run.ledger)
    court = Court(run, {"*": any_model(random, debate)}).drive()
    verdict = court.verdict

    assert verdict.rounds <= MOST_ROUNDS[format]
    assert len({key for key in court.keys if not key.endswith("/repair")}) <= bound
    assert max(Counter(court.keys).values()) <= 2
    assert (verdict.outcome is None) == (verdict.status == "incomplete")

    blockers = [i for i in verdict.issues if i.open and i.severity == "blocker"]
    assert all(i.evidence.status == "verified" and i.evidence.quote in PLAN for i in blockers)
    assert verdict.gate not in ("block", "undecided") or blockers
    for issue in verdict.issues:
        assert any(r.move in ("rebut", "concede") for r in court.ledger.responses(issue.id))

    struck = [claim.text for claim in court.ledger.all(Claim) if claim.struck]
    for call in court.model.log:
        if "/ruling/" in call.key:
            assert not any(text in call.prompt for text in (FALSE, *struck))
