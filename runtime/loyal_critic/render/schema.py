"""The JSON Schema of `--format json`, from the types that produce it.

python -m loyal_critic.render.schema > docs/verdict.schema.json
"""

import json

import msgspec

from loyal_critic.core.verdict import NoRun, Verdict


def render() -> str:
    roots, parts = msgspec.json.schema_components([Verdict, NoRun])
    for name, part in parts.items():
        if name != "Evidence":  # the one type that leaves out its defaults when it is written
            part["required"] = list(part["properties"])
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "The output of loyal-critic --format json",
        "oneOf": roots,
        "$defs": parts,
    }
    return json.dumps(schema, indent=2) + "\n"


if __name__ == "__main__":
    print(render(), end="")
