"""A reply's schema, narrowed to one call: the right ids in the right places, and nothing else.

A server that turns a schema into a grammar then keeps even a small model to a valid answer,
and stops it from repeating itself until its context is full.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from loyal_critic.core.entries import FactCheck
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import schema_of
from loyal_critic.formats.steps import Ask

Schema = dict[str, Any]

MOST_ITEMS = 8
SENTENCE, PARAGRAPH = 240, 600  # characters; only a duel's analysis may be longer
_PARAGRAPHS: tuple[str, ...] = (
    "claim",
    "failure",
    "text",
    "quote",
    "position",
    "background",
    "question",
)
_PARAGRAPHS += ("old_lines", "new_lines")
_MAY_BE_EMPTY = """
    option crux user_words other_option converged split would_settle fix background motion file
    already_answered decision earlier_words because follow_up recommended url quote answer
    old_lines new_lines
"""


def narrowed(ledger: Ledger, ask: Ask) -> Schema:
    matter, rubric = ledger.matter, ledger.terms.rubric
    options = [option.id for option in matter.options]
    rows: Mapping[str, Sequence[str]] = {
        "criteria": [criterion.id for criterion in rubric.criteria],
        "merits": [merit.id for merit in rubric.merits],
        "scores": options,
        **({"points": ()} if ask.late else {}),
        **ask.expected_ids,
    }
    sources = [*(exhibit.name for exhibit in matter.exhibits), "question", "brief", *options]
    choices: dict[str, Sequence[str | int]] = {
        "path": sources,
        "url": [""],
        "covers": ask.proves,
        "number": list(range(1, ask.misses + 1)),
        "also": [],
        "covered_by": ["", *ask.expected_ids.get("covered_by", ())],
        "missing_angles": [seat.angle.id for seat in ledger.uncalled if seat.angle],
        "unproven_refutations": [check.claim for check in ledger.all(FactCheck)],
    }
    against = [option for option in options if option != ask.seat.option] or [""]
    essay = "position" if ask.essay else None

    def narrow(name: str, node: Schema) -> Schema:
        if "anyOf" in node:
            return {"anyOf": [narrow(name, branch) for branch in node["anyOf"]]}
        if "properties" in node:
            fields = {key: narrow(key, field) for key, field in node["properties"].items()}
            if "option" in fields:
                fields["option"] = _one_of(against if name == "objections" else options or [""])
            return node | {"properties": fields}
        if "items" in node:
            ids = () if choices.get(name) == [] else rows.get(name)
            return _list(narrow(name, node["items"]), ids, ask.own)
        if name in choices:
            return _one_of(choices[name])
        if node == {"type": "string"}:
            node = node | {"minLength": int(name not in _MAY_BE_EMPTY.split())}
            longest = PARAGRAPH if name in _PARAGRAPHS else SENTENCE
            return node if name in (essay, "script") else node | {"maxLength": longest}
        return node

    return narrow("", schema_of(ask.shape, ledger.terms.unused_fields))


def _list(item: Schema, ids: Sequence[str] | None, own: Sequence[str]) -> Schema:
    if not ids:
        return {"type": "array", "items": item, "maxItems": MOST_ITEMS if ids is None else 0}
    filled = [_row(item, id, id in own) for id in ids]
    return {"type": "array", "prefixItems": filled, "minItems": len(ids), "maxItems": len(ids)}


def _row(item: Schema, id: str, own: bool) -> Schema:
    """One item of a list, whose first field says what it is about."""
    fields = item["properties"] | {next(iter(item["properties"])): _one_of([id])}
    if "move" in fields:
        fields["move"] = _one_of(["sharpen", "withdraw"] if own else ["rebut", "concede"])
    return item | {"properties": fields}


def _one_of(values: Sequence[str | int]) -> Schema:
    return {"enum": list(values)}
