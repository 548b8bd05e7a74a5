"""The whole bench, on Inspect AI."""

import json
import os
import signal
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from loyal_critic import state_folder, store
from loyal_critic.backends import Backends
from loyal_critic.bench import tables
from loyal_critic.cli import cli
from loyal_critic.core.calls import CallFailed
from support.bench import CASE, KEEN, case, planned
from support.script import Model, opinion, scripted, turn

pytestmark = pytest.mark.slow  # each test holds many runs


@pytest.fixture(autouse=True)
def _inspect():
    """Imported here and not above, or every run of the quick tests would wait for it."""
    pytest.importorskip("inspect_ai", reason="the bench extra is not installed")


def hold(folder, model, cases=1, arms=("single",), subjects=(), **bounds):
    from loyal_critic.bench.task import Evaluation

    plan = planned(folder, subjects or [case(f"case-{n}") for n in range(cases)], arms, **bounds)
    return Evaluation(plan, jobs=2, backends=Backends(claude=model)).hold()


def bench(*args):
    return CliRunner().invoke(cli, ["bench", *map(str, args)], catch_exceptions=False)


def test_the_budget_stops_the_whole_bench_and_resuming_pays_for_nothing_twice(tmp_path):
    model = Model(KEEN, cost=0.1)
    first = hold(tmp_path, model, 3, ["full"], budget=2.55)
    assert first.cost_usd == pytest.approx(2.5) == 0.1 * len(model.log)
    assert (first.complete, len(first.results), len(first.unfinished)) == (False, 2, 1)
    assert not first.failures
    assert "1 not finished" in "\n".join(tables.report(first))

    second = hold(tmp_path, model, 3, ["full"], budget=2.55)
    assert (second.complete, second.resumed_calls, len(model.log)) == (True, 25, 3 * 11)
    assert second.cases["full"].bill.cost_usd == pytest.approx(0.55)
    assert not list(store.runs())


def test_a_changed_case_or_model_is_asked_afresh(tmp_path):
    model = Model(KEEN)
    hold(tmp_path, model, subjects=[case()])
    assert hold(tmp_path, model, subjects=[case(more="brief: We are small.")]).calls == 2
    assert hold(tmp_path, model, subjects=[case()], judge="haiku").calls == 2


def test_a_bad_answer_is_shown_and_not_asked_for_again_and_an_unknown_price_is_not_zero(tmp_path):
    model = Model({"*": "It looks good."}, cost=None)
    text = "\n".join(tables.report(hold(tmp_path, model)))
    assert "2 runs failed (invalid)" in text
    assert "unknown cost" in text
    assert "$" not in text
    again = hold(tmp_path, model)
    assert (again.complete, again.calls, again.cases["single"].rates["failed"].value) == (
        True,
        0,
        1,
    )


def test_an_outage_is_retried_and_a_timeout_is_left_for_the_next_command(tmp_path):
    script = {"*": [CallFailed("overloaded", "Busy."), opinion(), CallFailed("timeout", "Late.")]}
    report = hold(tmp_path, Model(script))
    assert [trial.cause for trial in report.results[0].trials["single"]] == ["timeout", ""]
    assert not report.complete
    assert hold(tmp_path, Model(KEEN)).calls == 1


def test_a_rejected_key_stops_the_bench_at_its_first_call(tmp_path):
    model = Model({"*": CallFailed("auth", "Sign in.")})
    report = hold(tmp_path, model, cases=3)
    assert (report.stopped, report.cases, len(model.log)) == ("Sign in.", {}, 1)


def test_ctrl_c_leaves_a_report_of_what_was_finished(tmp_path):
    def interrupt(call):
        signal.raise_signal(signal.SIGINT)
        return opinion()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        report = hold(tmp_path, Model({"*": [opinion()] * 4 + [interrupt, opinion()]}), cases=6)
    finally:
        signal.signal(signal.SIGINT, before)
    assert report.stopped == "The bench was interrupted."
    assert report.results and report.unfinished


def test_a_scripted_bench_says_so_everywhere_and_loads_no_env_file(tmp_path, monkeypatch):
    from inspect_ai.log import read_eval_log

    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("PLANTED=1\n")
    (tmp_path / "keys.yaml").write_text(CASE)
    script = scripted(tmp_path, {"*/judge": opinion(), "*": turn()})
    done = bench("--cases", "keys.yaml", "--arm", "full", "--out", "out", *script)
    assert done.exit_code == 0
    assert done.stdout.startswith("SCRIPTED")
    assert done.stderr.index("at most $5") < done.stderr.index("1/1 keys")
    assert "SCRIPTED" in "".join(ElementTree.parse(tmp_path / "out/cases.svg").getroot().itertext())
    assert json.loads((tmp_path / "out/report.json").read_text())["label"] == "scripted"
    log = read_eval_log(next((tmp_path / "out/logs").glob("*.eval")))
    assert log.eval.task == "scripted-cases"
    assert log.samples[0].scores["measures"].value["full caught"] == 0
    assert "PLANTED" not in os.environ


def test_a_dry_run_stores_nothing_and_a_higher_limit_keeps_the_earlier_cases():
    def cases(*args):
        return json.loads(bench("--dry-run", "--format=json", *args).stdout)["cases"]

    held_out = cases("--split", "held-out")
    assert (len(held_out), held_out[:3]) == (11, cases("--split", "held-out", "--limit", 3))
    assert not (state_folder.home() / "bench").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--cases", "bad.yaml"], "bad.yaml:10: `old` is not in plan.md"),
        (["--cases", "long.yaml"], "long: The rebuttal passes"),
        (["--cases", "keys.yaml", "--split", "held-out"], "None of these cases"),
        (["--cases", "keys.yaml", "--arm", "shorter"], "does not apply"),
        (["--cases", "keys.yaml", "--budget", "0"], "above zero"),
        (["--cases", "keys.yaml", "--llmbar", "."], "Name one of"),
        (["--cases", "keys.yaml"], 'pip install ".[bench]"'),
    ],
)
def test_bad_input_is_refused_before_any_spend(tmp_path, monkeypatch, args, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "inspect_ai", None)
    (tmp_path / "keys.yaml").write_text(CASE)
    (tmp_path / "bad.yaml").write_text(CASE.replace("old: On day 35", "old: On day 36"))
    (tmp_path / "long.yaml").write_text(CASE + "rebuttal: " + "word " * 5000)
    done = bench(*args)
    assert done.exit_code == 2
    assert message in done.stderr
