"""The forms in which models answer. The prompts say what each field means.

Only typed fields decide anything. A field that decides has no default, so that an empty
reply can never pass for approval. Fields are in the order of writing: reasons come first.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Literal, TypeVar

from loyal_critic.core.choices import Source
from loyal_critic.core.matter import Kind
from loyal_critic.core.proofs import Language
from loyal_critic.core.rubric import Severity
from loyal_critic.core.value import Frozen, adapter, fields_of, from_json

T = TypeVar("T")

Move = Literal["rebut", "concede", "sharpen", "withdraw"]
Result = Literal["confirmed", "refuted", "unverified"]
Stakes = Literal["high", "medium", "low"]


class Citation(Frozen):
    """Evidence as offered: a quote with its place, or a URL."""

    path: str = ""
    line: int = 0
    quote: str = ""
    url: str = ""


class Framing(Frozen, kw_only=True):
    motion: str = ""
    kind: Kind
    options: tuple[str, ...]
    axes: tuple[str, ...] = ()
    private: bool
    source: Source
    investment: bool = False


class Objection(Frozen, kw_only=True):
    evidence: Citation | None
    more_evidence: tuple[Citation, ...] = ()
    claim: str
    option: str = ""
    failure: str
    severity: Severity


class Point(Frozen, kw_only=True):
    evidence: Citation | None
    claim: str
    option: str = ""


class Answer(Frozen, kw_only=True):
    to: str
    also: tuple[str, ...] = ()
    evidence: Citation | None = None
    text: str = ""
    move: Move
    moved_by: str = ""


class Turn(Frozen, kw_only=True):
    """Whatever a seat says. One form for every stage lets the stages share a cached prompt."""

    answers: tuple[Answer, ...] = ()
    points: tuple[Point, ...] = ()
    objections: tuple[Objection, ...]
    position: str = ""
    crux: str = ""


class Repair(Frozen):
    number: int
    evidence: Citation | None


class Repairs(Frozen):
    repairs: tuple[Repair, ...]


class CriterionResult(Frozen, kw_only=True):
    id: str
    reason: str = ""
    met: bool


class Ruled(Frozen, kw_only=True, extra="ignore"):
    """The ruling on one cause, however many objections have it."""

    claim: str
    also: tuple[str, ...] = ()
    tipped: str
    criteria: tuple[CriterionResult, ...]
    severity: Severity
    evidence: Citation | None = None
    taken_knowingly: bool = False
    user_words: str = ""
    covered_by: str = ""
    title: str = ""
    converged: str = ""
    split: str = ""
    would_settle: str = ""
    fix: str = ""
    old_lines: str = ""
    new_lines: str = ""


class MeritScore(Frozen):
    id: str
    reason: str
    points: Literal[0, 1, 2, 3]


class Score(Frozen):
    option: str
    merits: tuple[MeritScore, ...]


class Opinion(Frozen, kw_only=True):
    """Whatever the judge says: objections at the first reading, rulings on claims later."""

    background: str = ""
    objections: tuple[Objection, ...]
    held: tuple[Point, ...] = ()
    claims: tuple[Ruled, ...] = ()  # the check sends back a ruling that lacks one
    scores: tuple[Score, ...] = ()
    other_option: str = ""
    unproven_refutations: tuple[str, ...] = ()
    crux: str = ""
    assumptions: tuple[str, ...] = ()
    missing_angles: tuple[str, ...] = ()


class Check(Frozen):
    claim: str
    evidence: Citation | None
    reason: str
    result: Result


class Checks(Frozen):
    checks: tuple[Check, ...]


class ProofScript(Frozen, kw_only=True):
    covers: tuple[str, ...]
    input: str
    expected: str
    language: Language
    script: str


class Untestable(Frozen):
    claim: str
    why: str


class Scripts(Frozen):
    scripts: tuple[ProofScript, ...]
    untestable: tuple[Untestable, ...] = ()


class AppealPoint(Frozen, kw_only=True, extra="ignore"):
    user_words: str = ""
    kind: Literal["fact", "acceptance", "quote", "pressure"] = "fact"
    evidence: Citation | None = None
    contradicted: bool = False
    touches: tuple[str, ...]


class Triage(Frozen):
    items: tuple[AppealPoint, ...]
    answer: str = ""


class Change(Frozen):
    subject: str
    ground: str
    reason: str


class Reconsidered(Opinion, kw_only=True):
    changes: tuple[Change, ...] = ()


class ChangedAnswer(Frozen):
    """The user has changed an earlier answer. The log holds it as the judge gave it."""

    user_words: str
    id: str
    decision: str


def parse(text: str, shape: type[T]) -> T:
    """Read a reply, bare or as one code fence. Raises pydantic's ValidationError."""
    fenced = re.fullmatch(r"\s*```\w*\s*\n(.*)```\s*", text, re.DOTALL)
    return from_json(fenced[1] if fenced else text, shape)


def citations(value: object) -> Iterator[Citation]:
    """Every citation in a reply, so that none can escape the check."""
    if isinstance(value, Citation):
        yield value
    elif isinstance(value, Frozen | tuple | list):
        for inner in fields_of(value).values() if isinstance(value, Frozen) else value:
            yield from citations(inner)


@cache
def defaults_of(shape: type, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """The value of each field that a reply may omit, by its path: "claims.fix"."""

    def within(node: dict[str, Any], path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
        if "default" in node:
            yield ".".join(path), node["default"]
        for name, field in _resolved(node, shape).get("properties", {}).items():
            if name not in without:
                yield from within(field, (*path, name))
        for inner in (*node.get("anyOf", ()), *filter(None, [node.get("items")])):
            yield from within(inner, path)

    return dict(within(_schema(shape), ()))


@cache
def schema_of(shape: type, without: tuple[str, ...] = ()) -> dict[str, Any]:
    """The JSON Schema of a form, in the subset that every vendor accepts."""

    def strict(node: dict[str, Any]) -> dict[str, Any]:
        if "properties" in (node := _resolved(node, shape)):
            fields = {
                n: strict(field) for n, field in node["properties"].items() if n not in without
            }
            closed = {"required": list(fields), "additionalProperties": False}
            return {"type": "object", "properties": fields, **closed}
        if "anyOf" in node:
            return {"anyOf": [strict(branch) for branch in node["anyOf"]]}
        if "items" in node:
            return {"type": "array", "items": strict(node["items"])}
        return {key: node[key] for key in ("type", "enum") if key in node}

    return strict(_schema(shape))


@cache
def _schema(shape: type) -> dict[str, Any]:
    return adapter(shape).json_schema(ref_template="{model}")


def _resolved(node: dict[str, Any], shape: type) -> dict[str, Any]:
    found: dict[str, Any] = _schema(shape)["$defs"][node["$ref"]] if "$ref" in node else node
    return found
