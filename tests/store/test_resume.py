import json
from collections import Counter
from dataclasses import replace

import pytest

from loyal_critic.store import LOG, Run
from support.runs import RUNS, to_the_end
from support.script import PLAN, Court, convened


@pytest.mark.slow
@pytest.mark.parametrize("format", RUNS)
def test_every_prefix_of_a_log_resumes_to_the_same_verdict_and_pays_nothing_twice(tmp_path, format):
    request, script = RUNS[format]
    (tmp_path / "plan.md").write_text(PLAN)
    whole = to_the_end(Court(convened(tmp_path, format, **request), script))
    assert whole.verdict.status == "complete"
    lines = (whole.run.folder / LOG).read_bytes().splitlines(keepends=True)

    for kept in range(1, len(lines) + 1):
        folder = tmp_path / str(kept) / whole.run.id
        folder.mkdir(parents=True)
        torn = b"".join(lines[kept : kept + 1])[:40]
        (folder / LOG).write_bytes(b"".join(lines[:kept]) + torn)
        paid = [e["key"] for e in map(json.loads, lines[:kept]) if e["event"] == "replied"]
        court = Court(Run(folder), script)
        court.model.log += [whole.calls[key] for key in paid]

        to_the_end(court)

        assert Counter(court.keys) == Counter(whole.keys), kept
        assert replace(court.verdict, seconds=0) == replace(whole.verdict, seconds=0), kept
        assert Run(folder).read().concluded
