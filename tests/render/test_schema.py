import json

import jsonschema
import pytest

from loyal_critic.render import schema
from support.plugin import ROOT
from support.repo import Repo
from support.review import recorded
from support.script import cli, objection, scripted

PUBLISHED = (ROOT / "docs/verdict.schema.json").read_text("utf-8")
VALIDATOR = jsonschema.Draft202012Validator(json.loads(PUBLISHED))


def test_the_published_schema_is_that_of_the_code():
    VALIDATOR.check_schema(VALIDATOR.schema)
    assert schema.render() == PUBLISHED, (
        "Run: python -m loyal_critic.render.schema > docs/verdict.schema.json"
    )


def test_every_kind_of_output_meets_the_schema_and_a_damaged_one_does_not(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit({"plan.md": "A session that is not in Redis is treated as expired.\n"})

    def output(*args, script=None):
        model = scripted(tmp_path, script) if script is not None else ()
        found = json.loads(cli(*args, *model, "--format", "json", cwd=repo.root).stdout)
        VALIDATOR.validate(found)
        return found

    assert output("review")["status"] == "nothing_to_review"
    assert output("review", "--file", "plan.md", script={})["status"] == "incomplete"
    blocked = output("review", "--file", "plan.md", script=recorded(objection()))
    assert blocked["issues"][0]["location"] == {"path": "plan.md", "line": 1, "end_line": 1}
    for damaged in (blocked | {"outcome": "fine"}, {k: blocked[k] for k in blocked if k != "gate"}):
        with pytest.raises(jsonschema.ValidationError):
            VALIDATOR.validate(damaged)
