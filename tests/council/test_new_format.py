"""The format that docs/extending.md builds, taken from that page."""

import re
import textwrap

import pytest

from loyal_critic import formats, runs
from loyal_critic.render import html, markdown
from support.plugin import ROOT
from support.script import BLOCKED, Court, convened, dutiful, objection, turn

FACT = "We run three servers."


@pytest.fixture(autouse=True)
def _spar(monkeypatch):
    page = (ROOT / "docs/extending.md").read_text("utf-8")
    module = {}
    exec(textwrap.dedent(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]), module)
    monkeypatch.setattr(formats, "ALL", (*formats.ALL, module["SPAR"]))


def test_one_record_is_run_and_shown_and_takes_facts_and_the_web(tmp_path):
    run = convened(tmp_path, "spar", web=True)

    def opening(call):
        runs.add_fact(run, FACT)
        return turn(objection())

    checks = {
        "checks": [{"claim": "C1", "evidence": None, "reason": "No.", "result": "unverified"}]
    }
    script = {"1/opening/red-team": opening, "*/fact-check/*": checks, "*/facts-*": dutiful}
    promised = formats.most_calls(run.read())
    court = Court(run, BLOCKED | script).drive()

    assert court.verdict.outcome == "block" and "1/fact-check/clerk" in court.keys
    assert FACT in court.sent("*/red-team") and FACT in court.sent("*/steelman")
    assert len([key for key in court.keys if "/facts-" not in key]) == promised
    assert "Spar verdict" in markdown.render(court.verdict)
    assert "Spar" in html.render(court.ledger, court.verdict)
