"""The JSON Schema of `--format json`, from the types that produce it.

python -m loyal_critic.render.schema > docs/verdict.schema.json
"""

import json

from loyal_critic.core.value import adapter
from loyal_critic.core.verdict import NoRun, Verdict


def render() -> str:
    both = adapter(Verdict | NoRun).json_schema(mode="serialization")
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "The output of loyal-critic --format json",
        "oneOf": both["anyOf"],
        "$defs": both["$defs"],
    }
    return json.dumps(schema, indent=2) + "\n"


if __name__ == "__main__":
    print(render(), end="")
