"""A model that can only follow a grammar, and fills it at random, still gives valid answers."""

import random

import jsonschema
import pytest

from support.script import hold

pytestmark = pytest.mark.slow  # each test holds many runs

LOCAL = {"model": "openai:small", "judge": "openai:small"}


def filled(schema, chance):
    if "enum" in schema:
        return chance.choice(schema["enum"])
    if "anyOf" in schema:
        return filled(chance.choice(schema["anyOf"]), chance)
    if "properties" in schema:
        return {key: filled(field, chance) for key, field in schema["properties"].items()}
    if schema["type"] == "array":
        some = [schema.get("items")] * min(schema["maxItems"], chance.randrange(3))
        return [filled(item, chance) for item in schema.get("prefixItems", some)]
    words = chance.choice(["Redis", "Redis", f"Word {chance.random()}"])
    return {"string": words, "integer": 3, "boolean": chance.random() < 0.8, "null": None}[
        schema["type"]
    ]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("format", "asked"),
    [("council", {}), ("council", {"options": ("Go", "Stay")}), ("review", {"deep": True})],
)
def test_whatever_fits_the_narrowed_schema_is_never_sent_back(tmp_path, format, asked, seed):
    chance = random.Random(seed)

    def model(call):
        reply = filled(call.narrow, chance)
        jsonschema.Draft202012Validator(call.setting.schema).validate(reply)
        return reply

    court = hold(tmp_path, {"*": model}, format, **LOCAL, **asked)
    assert court.ledger.rejected == {}
    assert court.verdict.cause in (None, "cannot_cite")
