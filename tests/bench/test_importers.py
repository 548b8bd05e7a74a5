import json
import subprocess
import sys
from pathlib import Path

import pytest

from loyal_critic.bench.cases import Place
from loyal_critic.bench.importers import load_humanevalpack, load_llmbar, load_llmbar_verdicts
from loyal_critic.core.errors import BadInput

DATA = Path(__file__).parents[3] / "shared/data"
needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the public data is not in ../shared/data"
)

PAIR = {"input": "Name a colour.", "output_1": "Seven.", "output_2": "Écru.", "label": 2}
FUNCTION = {
    "task_id": "Python/7",
    "prompt": 'def double(n):\n    """Twice n."""\n',
    "canonical_solution": "    n *= 2\n    return n\n",
    "buggy_solution": "    n += 2\n    return n\n",
    "bug_type": "operator misuse",
    "failure_symptoms": "incorrect output",
    "test": "assert double(3) == 6",
    "entry_point": "double",
}


def write(file, *values, encoding="utf-8"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(v, ensure_ascii=False) + "\r\n" for v in values), encoding)


def test_a_pair_is_the_same_matter_whichever_output_is_better(tmp_path):
    write(tmp_path / "Natural/dataset.json", [PAIR, PAIR | {"label": 1}], encoding="utf-8-sig")
    one, other = load_llmbar(tmp_path)
    assert (one.id, one.better, other.id, other.better) == ("Natural/1", 1, "Natural/2", 0)
    assert one.matter("/p") == other.matter("/p")
    assert "Natural" not in repr(one.matter("/p"))


@pytest.mark.parametrize("swapped", [False, True])
def test_options_are_named_by_position_and_lead_back_to_their_output(tmp_path, swapped):
    write(tmp_path / "dataset.json", [PAIR])
    (pair,) = load_llmbar(tmp_path)
    options = pair.matter("/p", swapped=swapped).options
    assert [option.name for option in options] == ["Output A", "Output B"]
    assert options[0].detail == ("Écru." if swapped else "Seven.")
    assert all(pair.outputs[pair.output_of(o.id, swapped=swapped)] == o.detail for o in options)


@pytest.mark.parametrize("named", ["", "LLMBar/Adversarial", "LLMBar/Adversarial/Manual"])
def test_a_subset_keeps_its_name_from_any_folder_above_it(tmp_path, named):
    write(tmp_path / "LLMBar/Adversarial/Manual/dataset.json", [PAIR])
    assert load_llmbar(tmp_path / named)[0].subset == "Adversarial/Manual"


def test_a_recorded_verdict_that_picks_neither_output_is_kept(tmp_path):
    results = [{"swap = False": {"winner": "2"}, "swap = True": {"winner": None}}]
    write(tmp_path / "evaluators/GPT-4/Vanilla/result.json", [PAIR | {"results": results}])
    (recorded,) = load_llmbar_verdicts(tmp_path)
    assert (recorded.in_order, recorded.swapped) == (1, None)


def test_a_function_shows_neither_its_tests_nor_its_label(tmp_path):
    write(tmp_path / "python/data/humanevalpack.jsonl", FUNCTION)
    (case,) = load_humanevalpack(tmp_path)
    assert case.flawed.flaw == (Place("solution.py", 3, 3),)
    sound, flawed = (repr(case.matter(version, "/p")) for version in (case.sound, case.flawed))
    assert sound != flawed == sound.replace("*=", "+=")
    assert not any(word in flawed for word in ("Python/7", "misuse", "incorrect", "assert"))


@pytest.mark.parametrize(
    ("load", "files", "message"),
    [
        (load_llmbar, {}, "holds no dataset.json"),
        (load_llmbar, {"dataset.json": [[PAIR | {"label": 0}]]}, r"dataset.json: .*\[0\].label"),
        (load_llmbar, {"a/N/dataset.json": [[PAIR]], "b/N/dataset.json": [[PAIR]]}, "holds both"),
        (load_llmbar_verdicts, {"dataset.json": [[PAIR]]}, "holds no evaluators/GPT-4"),
        (load_humanevalpack, {"python.jsonl": []}, "empty"),
        (load_humanevalpack, {"python.jsonl": [FUNCTION, {}]}, "python.jsonl:2: .*task_id"),
    ],
)
def test_bad_data_gets_its_file_and_cause(tmp_path, load, files, message):
    for name, values in files.items():
        write(tmp_path / name, *values)
    with pytest.raises(BadInput, match=message):
        load(tmp_path)


@needs_data
def test_the_recorded_verdicts_give_the_published_counts():
    verdicts = load_llmbar_verdicts(DATA / "llmbar")
    assert tuple(verdict.pair for verdict in verdicts) == load_llmbar(DATA / "llmbar")
    counts = {}
    for v in verdicts:
        shorter = int(len(v.pair.outputs[1]) < len(v.pair.outputs[0]))
        agree = v.in_order == v.swapped
        row = (1, agree and v.in_order == v.pair.better, agree, shorter == v.pair.better)
        counts.setdefault(v.pair.subset, []).append(row)
    assert {name: tuple(map(sum, zip(*rows, strict=True))) for name, rows in counts.items()} == {
        "Natural": (100, 93, 95, 44),
        "Adversarial/GPTInst": (92, 77, 87, 80),
        "Adversarial/GPTOut": (47, 35, 44, 26),
        "Adversarial/Manual": (46, 33, 38, 38),
    }


@needs_data
def test_every_published_function_has_a_placed_flaw_and_a_proof_that_runs(tmp_path):
    cases = load_humanevalpack(DATA / "humanevalpack")
    assert len({case.id for case in cases}) == 82
    for case in cases:
        lines = case.flawed.exhibits[0].text.split("\n")
        assert case.flawed.flaw and all(lines[p.line - 1].strip() for p in case.flawed.flaw)
    codes = []
    for version in (cases[0].sound, cases[0].flawed):
        (tmp_path / "solution.py").write_text(version.exhibits[0].text)
        command = [sys.executable, "-SB", "-c", cases[0].proof]
        codes.append(subprocess.run(command, cwd=tmp_path, capture_output=True).returncode)
    assert codes == [0, 1]
