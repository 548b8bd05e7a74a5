"""A loopback model that writes replies of a usual length, and takes time to write them.

The plan has two flaws. The judge's first reading finds both, each critic finds one of them again,
every defence is a rebuttal, and every ruling upholds. Once the plan is mended, all is dismissed.
"""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.messages_api import structured
from support.script import CRITERIA, FLAW, PLAN, cite, objection, opinion, owed, turn

FLAWS = (FLAW, "We roll back with a flag if errors < 1% fail to hold.")
MENDS = ("A miss in Redis is read from Postgres.", "We roll back once errors pass 1%.")
FLAWED = PLAN + "".join(f"Step {n}: move the next tenant, and check it.\n" for n in range(1150))
MENDED = FLAWED.replace(FLAWS[0], MENDS[0]).replace(FLAWS[1], MENDS[1])


@dataclass(frozen=True)
class Paced:
    wait: float  # seconds before the first byte
    rate: float  # bytes a second

    def __call__(self, request):
        reply = _opinion(request) if "claims" in request.schema["properties"] else _turn(request)
        return structured(_whole(reply, request.schema)).after(self.seconds(reply))

    def seconds(self, reply):
        return self.wait + size(reply) / self.rate


def size(reply):
    """Bytes of JSON without its empty fields, which a client may add or drop."""

    def filled(pairs):
        return {key: value for key, value in pairs if value}

    return len(json.dumps(json.loads(json.dumps(reply), object_pairs_hook=filled)))


def is_first_reading(request):
    return "making a first reading" in request.user


def _whole(value, schema):
    """With an empty value for each field that it lacks, since the schema requires them all."""
    if "properties" in schema:
        return {key: _whole(value.get(key), of) for key, of in schema["properties"].items()}
    if schema.get("type") == "array":
        return [_whole(item, schema["items"]) for item in value or ()]
    return {"string": "", "boolean": False}.get(schema.get("type")) if value is None else value


def _words(count):
    return " ".join(["words"] * count) + "."


def _objection(n):
    return objection(f"Flaw {n} {_words(25)}", cite(FLAWS[n])) | {"failure": _words(35)}


def _causes(prompt):
    """The ids of the objections that a prompt shows, by the flaw that they are about."""
    causes = {}
    for id, n in re.findall(r"^<<\w+ (C\d+)>>\n(?:.*\n)*?.*Flaw (\d)", prompt, re.MULTILINE):
        causes.setdefault(int(n), []).append(id)
    return causes


def _turn(request):
    if "Give your opening" in request.user:
        doubts = "how this fails in practice" in request.user or "You doubt what" in request.user
        raised = [] if "Your `points`" in request.user else [_objection(int(doubts))]
        return turn(*raised, position=_words(15))
    moves = {answer["to"]: answer["move"] for answer in owed(request.user)}
    answers = []
    for ids in _causes(request.user).values():
        for move in ("rebut", "sharpen"):
            if due := [id for id in ids if moves.get(id) == move]:
                answers.append({"to": due[0], "also": due[1:], "text": _words(40), "move": move})
    return turn(answers=answers, position="")


def _opinion(request):
    mended = MENDS[0] in request.system
    if is_first_reading(request):
        return opinion(objections=[] if mended else map(_objection, (0, 1)), background=_words(35))
    rulings = []
    for n, (first, *also) in _causes(request.user).items():
        ruled = {"claim": first, "also": also, "tipped": _words(25), "severity": "blocker"}
        ruled["criteria"] = [{"id": id, "reason": "", "met": not mended} for id in CRITERIA]
        ruled["evidence"] = cite(MENDS[n]) if mended else None
        lengths = {"title": 12, "converged": 15, "split": 15, "would_settle": 15, "fix": 20}
        ruled |= {key: _words(n) for key, n in lengths.items() if f"`{key}`" in request.user}
        rulings.append(ruled)
    return opinion(*rulings, background="")
