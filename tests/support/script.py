"""Replies for scripted runs, and a way to hold one in memory or on the command line.

A script maps call keys, or globs of them, to replies. `QUIET` is a run in which nobody objects:

    court = hold(tmp_path, QUIET | {"1/opening/red-team": turn(objection()), ...})
    court.verdict, court.calls["1/ruling/forward"], court.ledger

In `hold`, a reply may also be a function of the call, or a CallFailed to raise.
"""

import asyncio
import json
import re
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from loyal_critic.backends import Backends
from loyal_critic.convene import seating
from loyal_critic.convene.first_event import convene
from loyal_critic.convene.request import Bounds, Request
from loyal_critic.core.calls import CallFailed, Reply, Usage
from loyal_critic.core.events import Resumed
from loyal_critic.engine import Engine
from loyal_critic.intake import Project
from loyal_critic.store import Run, results

PLAN = """# Plan

We move sessions to Redis.
No customer may be signed out.
A session that is not in Redis is treated as expired.
Keys are named sess:<id>.
We roll back with a flag if errors < 1% fail to hold.
"""
FLAW = "A session that is not in Redis is treated as expired."
CRITERIA = ("grounded", "concrete", "in-scope", "survives")
MERITS = {
    "decision": ("fit", "evidence", "risk", "cost"),
    "plan": ("goal", "evidence", "risk", "cost"),
    "code": ("correctness", "risk", "simplicity"),
}


def cite(quote=FLAW, path="plan.md", line=1, url=""):
    return {"path": path, "line": line, "quote": quote, "url": url}


def link(url):
    return cite("", "", 0, url)


def objection(claim="Idle sessions are lost.", evidence=cite(), option="", severity="blocker"):  # noqa: B008
    made = {"evidence": evidence, "claim": claim, "option": option}
    return made | {"failure": "Customers are signed out.", "severity": severity}


def point(claim, evidence=None, option=""):
    return {"evidence": evidence, "claim": claim, "option": option}


def answer(to, move="rebut", text="It is rarer than that.", evidence=None, moved_by=""):
    return {
        "to": to,
        "also": [],
        "evidence": evidence,
        "text": text,
        "move": move,
        "moved_by": moved_by,
    }


def turn(*objections, answers=(), points=(), position="That is my view.", crux=""):
    return {
        "answers": list(answers),
        "points": list(points),
        "objections": list(objections),
        "position": position,
        "crux": crux,
    }


def ruled(claim="C1", severity="blocker", holds=True, **fields):
    return {
        "claim": claim,
        "criteria": [{"id": id, "reason": "So it reads.", "met": holds} for id in CRITERIA],
        "severity": severity,
        "taken_knowingly": False,
        "user_words": "",
        "also": [],
        "title": "Idle customers are signed out at the switch",
        "converged": "Nothing copies old sessions.",
        "split": "How many are idle.",
        "tipped": "The plan rules out any sign-out.",
        "would_settle": "A backfill before the switch.",
        "fix": "Fall back to Postgres on a miss.",
    } | fields


def score(option, points, rubric="decision"):
    marks = [{"id": id, "reason": "It fits.", "points": points} for id in MERITS[rubric]]
    return {"option": option, "merits": marks}


def opinion(*claims, objections=(), scores=(), missing=(), **fields):
    return {
        "background": "Sessions are to move to Redis.",
        "objections": list(objections),
        "claims": list(claims),
        "scores": list(scores),
        "unproven_refutations": [],
        "crux": "",
        "assumptions": [],
        "missing_angles": list(missing),
    } | fields


def framing(*options, source="none", private=False, axes=("cost", "risk", "time"), **fields):
    return {
        "motion": "We should move." if options else "",
        "kind": "choice" if options else "proposal",
        "options": list(options),
        "axes": list(axes),
        "private": private,
        "source": source,
        "investment": False,
    } | fields


def owed(prompt):
    """The answers that a prompt demands, each with a move that is open to that seat."""
    demand = re.search(r"(?:[Aa]nswer every one of|You must answer) ((?:[CP]\d+(?:, )?)+)", prompt)
    own = re.search(r"On a claim of your own \((.*?)\)", prompt)
    ids, own = demand[1].split(", ") if demand else [], own[1].split(", ") if own else []
    return [answer(id, "sharpen" if id in own else "rebut") for id in ids]


def to_rule(prompt):
    """The ids of the objections in a request for a ruling, in its order."""
    return re.findall(r"^<<\w+ (C\d+)>>$", prompt, re.MULTILINE)


def dutiful(call):
    """A seat that answers what it must, and adds nothing."""
    return turn(answers=owed(call.prompt))


def ruling_all(severity="blocker", holds=True, **fields):
    return lambda call: opinion(
        *(ruled(id, severity, holds) for id in to_rule(call.prompt)), **fields
    )


QUIET = {"*/opening/judge": opinion(), "*/opening/*": turn()}
BLOCKED = QUIET | {
    "1/opening/red-team": turn(objection()),
    "1/defence/steelman": turn(answers=[answer("C1")]),
    "1/ruling/*": opinion(ruled()),
}


class Model:
    """A back end in memory. An exact key wins over a glob, and an earlier glob over a later."""

    def __init__(self, script, cost=0.01):
        self.script, self.cost, self.log = script, cost, []
        self.replies = {}  # by prompt

    async def ask(self, call):
        self.log.append(call)
        keys = [
            k for k in (call.key, *self.script) if k in self.script and fnmatchcase(call.key, k)
        ]
        assert keys, f"the script has no reply for {call.key}"
        reply = self.script[keys[0]]
        if isinstance(reply, list):
            reply = reply[min(sum(c.key == call.key for c in self.log), len(reply)) - 1]
        reply = reply(call) if callable(reply) else reply
        await asyncio.sleep(0)
        if isinstance(reply, CallFailed):
            raise reply
        if isinstance(reply, Reply):
            return reply
        self.replies[call.prompt] = reply
        text = reply if isinstance(reply, str) else json.dumps(reply)
        return Reply(text, call.setting.model or "gpt", Usage(cost_usd=self.cost))

    async def check(self, project=""):
        pass

    def prepare(self, settings):
        pass

    async def close(self):
        pass


class Court:
    """A stored run, driven by the real engine, with every back end answered by one script."""

    def __init__(self, run, script, cost=0.01):
        self.run, self.model = run, Model(script, cost)
        names = ("claude", "codex", "anthropic", "openai")
        self.engine = Engine(run, Backends(dict.fromkeys(names, self.model)))

    def drive(self, *first):
        for event in first:
            self.run.append(event)
        asyncio.run(self.engine.drive())
        return self

    def resume(self, script=(), **bounds):
        self.model.script = self.model.script | dict(script)
        return self.drive(
            Resumed(seating.with_bounds(self.ledger.terms, Bounds(**bounds), self.ledger.matter))
        )

    @property
    def ledger(self):
        return self.run.read()

    @property
    def folder(self):
        return Path(self.ledger.matter.project)

    @property
    def verdict(self):
        return results.result(self.run)

    @property
    def keys(self):
        return [call.key for call in self.model.log]

    @property
    def calls(self):
        return {call.key: call for call in self.model.log}

    def sent(self, glob):
        """All the text of the calls whose keys match."""
        calls = [call for call in self.model.log if fnmatchcase(call.key, glob)]
        assert calls, f"no call matches {glob}: {self.keys}"
        return "\n".join(call.setting.system + "\n" + call.prompt for call in calls)


def convened(folder, format="council", live=False, **request):
    """A stored run. Without a question or a target, it is about `PLAN` in plan.md."""
    if not request.keys() & {"question", "files", "diff", "base", "passages"}:
        (folder / "plan.md").write_text(PLAN)
        request["files"] = ("plan.md",)
    how = {"why_not_live": lambda started: ""} if live else {}
    asked = Request(command=format.replace("duel", "debate"), **request)
    return Run.create(convene(asked, Project.at(folder), **how)[0])


def hold(folder, script, format="council", cost=0.01, **request):
    return Court(convened(folder, format, **request), script, cost).drive()


def scripted(folder, script):
    """The options that make the command line replay this script."""
    path = folder / "script.json"
    path.write_text(json.dumps(script))
    return ["--model", f"scripted:{path}", "--judge", f"scripted:{path}"]


def cli(*args, cwd, input=None, **options):
    """The real command, in a process of its own."""
    command = [sys.executable, "-m", "loyal_critic", *map(str, args)]
    feed = {"stdin": subprocess.DEVNULL} if input is None else {"input": input}
    return subprocess.run(
        command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=120, **feed, **options
    )
