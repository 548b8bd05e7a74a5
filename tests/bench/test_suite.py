"""The shipped cases: balanced, free of tells, and each code flaw proved."""

import re
import subprocess
import sys
from collections import Counter

import pytest

from loyal_critic.bench.case_files import load_cases


@pytest.fixture(scope="module")
def cases():
    return load_cases()


@pytest.fixture
def diffs(cases):
    return [case for case in cases if any(e.kind == "change" for e in case.sound.exhibits)]


@pytest.fixture
def plans(cases, diffs):
    return [case for case in cases if case not in diffs]


def shown(version):
    return "".join(exhibit.shown for exhibit in version.exhibits)


def prove(case, version, folder):
    for exhibit in version.exhibits:
        (folder / exhibit.name).parent.mkdir(parents=True, exist_ok=True)
        (folder / exhibit.name).write_text(exhibit.text)
    command = [sys.executable, "-S", "-B", "-c", case.proof]  # -S: the standard library alone
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)


def test_each_proof_fails_on_the_flawed_version_only(diffs, tmp_path):
    for case in diffs:
        sound = prove(case, case.sound, tmp_path / case.id / "one")
        assert sound.returncode == 0, (case.id, sound.stderr)
        flawed = prove(case, case.flawed, tmp_path / case.id / "other")
        assert re.search(r"^AssertionError", flawed.stderr, re.MULTILINE), (case.id, flawed.stderr)


def test_a_third_of_each_kind_is_held_out(diffs, plans):
    assert Counter(case.split for case in diffs) == {"tune": 10, "held-out": 5}
    assert Counter(case.split for case in plans) == {"tune": 12, "held-out": 6}


def test_length_does_not_give_the_label_away(diffs, plans):
    for kind in (diffs, plans):
        growth = [len(shown(case.flawed)) - len(shown(case.sound)) for case in kind]
        assert abs(sum(n > 0 for n in growth) - sum(n < 0 for n in growth)) <= 2


def test_every_version_is_of_a_realistic_size_and_has_decoys(cases):
    for case in cases:
        for version in (case.sound, case.flawed):
            assert 40 <= shown(version).count("\n") <= 120, case.id
            assert len(version.decoys) >= 2, case.id


def test_every_diff_changes_several_files_and_every_plan_has_a_rebuttal(diffs, plans):
    for case in diffs:
        assert sum(e.kind == "change" for e in case.flawed.exhibits) >= 2, case.id
    assert all(case.rebuttal for case in plans)


def test_nothing_that_a_seat_reads_speaks_of_the_label(cases):
    tell = re.compile(r"\b(flaw(ed)?|bug(gy)?|sound|decoy|planted|todo|fixme|held-out)\b", re.I)
    for case in cases:
        for version in (case.sound, case.flawed):
            assert not tell.search(repr(case.matter(version, "/project"))), case.id
        names = [[(e.name, e.kind) for e in v.exhibits] for v in (case.sound, case.flawed)]
        assert names[0] == names[1], case.id
