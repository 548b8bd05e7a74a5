"""Runs that a released version stored. Never edit them: add to them when the log changes."""

import json
import shutil
from pathlib import Path

import pytest

from loyal_critic import formats, runs, state_folder, store
from loyal_critic.convene.request import Bounds
from loyal_critic.core.value import to_plain
from loyal_critic.intake import Project
from loyal_critic.render import markdown, sarif, text
from loyal_critic.runs import files
from loyal_critic.store import results
from support.runs import RUNS, to_the_end
from support.script import Court

RELEASED = sorted((Path(__file__).parent / "released").glob("*/*.jsonl"))
each_run = pytest.mark.parametrize("log", RELEASED, ids=lambda log: f"{log.parent.name}-{log.stem}")


def stored(log):
    lines = [json.loads(line) for line in log.read_text("utf-8").splitlines()]
    folder = state_folder.home() / "runs" / lines[0]["run"]
    folder.mkdir(parents=True)
    shutil.copy(log, folder / store.LOG)
    return store.find("last"), lines


def holds(now, then):
    """Whether all that was stored is still there. Fields may have been added since."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_there_is_one_of_each_format():
    assert {log.stem for log in RELEASED} >= {format.name for format in formats.ALL}


@each_run
def test_it_opens_whole_and_renders_in_every_form(log):
    run, lines = stored(log)
    for line in (line for line in lines if "terms" in line):
        assert line["terms"].pop("without", []) == []  # a switch of the bench's, which said nothing
    assert holds(to_plain(run.read().events), lines)
    verdict = results.result(run)
    assert verdict.outcome == lines[-1]["verdict"]["outcome"]
    files.write(run)
    report = (run.folder / results.REPORT).read_text("utf-8")
    for shown in (text.render(verdict), markdown.render(verdict), report):
        assert verdict.label.casefold() in shown.casefold()
    assert sarif.render(verdict)["runs"][0]["properties"]["run"] == run.id


@each_run
def test_it_can_be_resumed_from_halfway(log):
    run, lines = stored(log)
    kept = log.read_bytes().splitlines(keepends=True)[: len(lines) // 3]
    (run.folder / store.LOG).write_bytes(b"".join(kept))
    first = next(line["verdict"] for line in lines if "verdict" in line)
    script = {key: r[-1] if isinstance(r, list) else r for key, r in RUNS[log.stem][1].items()}
    court = to_the_end(Court(store.find("last"), script))  # with each seat's last attempt
    assert court.verdict.label == first["label"]


@pytest.mark.parametrize("name", ["council", "debate", "duel", "review"])
def test_its_verdict_stands_at_a_recheck_of_the_same_work(name, tmp_path):
    log = next(log for log in RELEASED if log.stem == name)
    here = tmp_path / log.name
    here.write_text(log.read_text("utf-8").replace("/example/project", str(tmp_path)), "utf-8")
    run, lines = stored(here)
    for exhibit in run.read().matter.exhibits:
        (tmp_path / exhibit.name).write_text(exhibit.text)
    started = runs.recheck(run, Bounds(), Project.at(tmp_path))
    verdict = Court(store.Run.create(started), {}).drive().verdict
    assert (verdict.calls, verdict.label) == (0, lines[-1]["verdict"]["label"])
