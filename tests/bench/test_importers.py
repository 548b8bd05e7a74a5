import json
import subprocess
import sys

import pytest

from loyal_critic.bench.cases import Place
from loyal_critic.bench.importers import load_humanevalpack, load_llmbar
from loyal_critic.core.errors import BadInput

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


@pytest.mark.parametrize("second", ["Écru.", "Seven."])
def test_a_swap_moves_each_output_with_its_name_and_changes_nothing_else(tmp_path, second):
    write(tmp_path / "dataset.json", [PAIR | {"output_2": second}])
    (pair,) = load_llmbar(tmp_path)
    options = pair.matter("/p").options
    assert pair.matter("/p", swapped=True).options == options[::-1]
    assert [(pair.output_of(o.id), o.detail) for o in options] == [(0, "Seven."), (1, second)]


def test_an_option_is_named_for_its_text_and_not_for_its_place_in_the_file(tmp_path):
    turned = PAIR | {"output_1": PAIR["output_2"], "output_2": PAIR["output_1"]}
    write(tmp_path / "dataset.json", [PAIR, turned])
    one, other = load_llmbar(tmp_path)
    assert one.matter("/p", swapped=True) == other.matter("/p")


@pytest.mark.parametrize("named", ["", "LLMBar/Adversarial", "LLMBar/Adversarial/Manual"])
def test_a_subset_keeps_its_name_from_any_folder_above_it(tmp_path, named):
    write(tmp_path / "LLMBar/Adversarial/Manual/dataset.json", [PAIR])
    assert load_llmbar(tmp_path / named)[0].subset == "Adversarial/Manual"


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
        (load_llmbar, {"dataset.json": [[PAIR | {"label": 0}]]}, r"dataset.json: .*0\.label"),
        (load_llmbar, {"a/N/dataset.json": [[PAIR]], "b/N/dataset.json": [[PAIR]]}, "holds both"),
        (load_humanevalpack, {"python.jsonl": []}, "empty"),
        (load_humanevalpack, {"python.jsonl": [FUNCTION, {}]}, "python.jsonl:2: .*task_id"),
    ],
)
def test_bad_data_gets_its_file_and_cause(tmp_path, load, files, message):
    for name, values in files.items():
        write(tmp_path / name, *values)
    with pytest.raises(BadInput, match=message):
        load(tmp_path)


def test_a_functions_tests_are_its_proof(tmp_path):
    write(tmp_path / "python.jsonl", FUNCTION)
    (case,) = load_humanevalpack(tmp_path)
    codes = []
    for version in (case.sound, case.flawed):
        (tmp_path / "solution.py").write_text(version.exhibits[0].text)
        command = [sys.executable, "-SB", "-c", case.proof]
        codes.append(subprocess.run(command, cwd=tmp_path, capture_output=True).returncode)
    assert codes == [0, 1]
