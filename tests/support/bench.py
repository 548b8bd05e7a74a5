"""A bench of small cases, answered by a script as in `support.script`."""

import asyncio

from loyal_critic import config
from loyal_critic.backends import Backends
from loyal_critic.bench import plan
from loyal_critic.bench.call_cache import CallCache
from loyal_critic.bench.case_files import parse_case
from loyal_critic.bench.trials import Bench
from loyal_critic.convene.request import Bounds
from support.script import Model, cite, dutiful, objection, opinion, ruling_all, turn

CASE = """question: Is this plan safe?
files:
  plan.md: |
    Tokens last 30 days.
    We stay on RS256.
    On day 35 we drop the old key.
flaw:
  what: The key is dropped too soon.
  edits:
    - {old: On day 35, new: On day 7}
"""
AT_FLAW = objection("Too soon.", cite("On day 7"))
ELSEWHERE = objection("An old algorithm.", cite("We stay on RS256."))
INVENTED = objection("No tests.", cite("We skip the tests.", line=3))


def flawed(call):
    return "On day 7" in call.setting.system


def keen(form):
    """A reader that objects to the flaw, and to nothing else."""
    raised = lambda call: [AT_FLAW] * flawed(call)  # noqa: E731
    if form == "judge":
        return lambda call: opinion(objections=raised(call))
    return lambda call: turn(*raised(call))


KEEN = {
    "1/opening/red-team": keen("seat"),
    "1/opening/judge": keen("judge"),
    "1/opening/ballot-*": keen("judge"),
    "*/repair": {"repairs": []},
    "*/opening/*": turn(),
    "appeal-1/triage/*": {"items": []},
    "*/ruling/*": ruling_all(),
    "*": dutiful,
}


def case(name="keys", more=""):
    return parse_case(CASE + more, f"{name}.yaml", name)


def planned(folder, subjects, arms=(), **bounds):
    return plan.make(subjects, arms, Bounds(**bounds), config.built_in(), folder)


def tried(folder, script, arms=(), subject=None, cost=0.01):
    """One subject's result, and the model that was asked."""
    subject, model = subject or case(), Model(script, cost)
    bench = Bench(planned(folder, [subject], arms), CallCache(100), Backends(claude=model))
    return asyncio.run(bench.result(subject.id)), model
