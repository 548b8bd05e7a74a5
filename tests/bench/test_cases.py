import re
from dataclasses import replace
from pathlib import Path

import pytest
from unidiff import PatchSet

from loyal_critic.bench.case_files import load_cases
from loyal_critic.bench.cases import Place
from loyal_critic.core.errors import BadInput
from loyal_critic.core.evidence import Evidence, check
from loyal_critic.core.replies import Citation

PLAN = """\
question: Is the café's plan safe?
files:
  plan.md: |
    Tokens last
    30 days.

    Keep the old key 35 days.
    We stay on RSA.
flaw:
  what: The key goes too soon.
  edits:
    - {old: 35 days, new: 7 days}
  where:
    - quote: Tokens last 30 days
decoys:
  - {quote: We stay on RSA, why: It is fine.}
"""

DIFF = """\
question: Merge?
before:
  z.py: "check()\\nsave()\\n"
  same.py: "x = 1\\n"
  gone.py: "guard()\\n"
files:
  z.py: [{old: save(), new: "lock()\\n\\nstore()"}]
  gone.py: null
  added.py: "y = 2\\n"
flaw:
  what: Nothing is locked.
  edits: [{path: z.py, old: "lock()\\n", new: ""}]
  where: [{path: gone.py, quote: guard()}]
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "keys.yaml").write_bytes(text.encode(encoding))
        return load_cases(tmp_path)[0]

    return load


def test_the_flaw_is_at_the_edited_lines_and_at_each_quote(load):
    case = load(PLAN)
    assert case.flawed.exhibits[0].text == case.sound.exhibits[0].text.replace("35", "7")
    assert case.flawed.flaw == (Place("plan.md", 1, 2), Place("plan.md", 4, 4))
    assert case.sound.flaw == ()
    assert case.sound.decoys == case.flawed.decoys == (Place("plan.md", 5, 5),)


def test_a_diff_shows_added_changed_deleted_and_untouched_files_in_order_of_name(load):
    case = load(DIFF)
    added, gone, same, changed = case.sound.exhibits
    assert (same.name, same.kind, same.shown) == ("same.py", "file", "x = 1\n")
    assert (changed.old_text, changed.text) == ("check()\nsave()\n", "check()\nlock()\n\nstore()\n")
    patches = PatchSet(added.patch + gone.patch + changed.patch)
    assert [(p.path, p.is_added_file, p.is_removed_file, p.added, p.removed) for p in patches] == [
        ("added.py", True, False, 1, 0),
        ("gone.py", False, True, 0, 1),
        ("z.py", False, False, 3, 1),
    ]
    assert case.corrected == (changed,)


def test_an_omission_is_at_the_lines_around_it_and_a_quote_may_name_a_removed_line(load):
    removed = Place("gone.py", 1, 1, removed=True)
    assert load(DIFF).flawed.flaw == (removed, Place("z.py", 1, 1), Place("z.py", 3, 3))


def test_the_two_matters_differ_in_the_exhibits_alone_and_hold_no_label(load):
    case = load(PLAN + "rebuttal: Tokens are opaque.\nproof: assert True\n")
    sound, flawed = (case.matter(version, "/p") for version in (case.sound, case.flawed))
    assert sound != flawed
    assert replace(sound, exhibits=flawed.exhibits) == flawed
    assert not re.search("keys|too soon|It is fine|opaque|assert|tune", repr(flawed))


def test_a_checked_quote_cites_the_flaw_only_at_its_place(load):
    case = load(PLAN)

    def catches(quote):
        cited = check(Citation("plan.md", 1, quote), case.matter(case.flawed, "/p"), lambda _: None)
        return any(place.cited_by(cited) for place in case.flawed.flaw)

    assert catches("old key 7 days") and catches("30 days")
    assert not catches("We stay on RSA") and not catches("old key 35 days")


@pytest.mark.parametrize(
    ("cited", "expected"),
    [
        (Evidence("verified", "a", 15, 26), True),
        (Evidence("verified", "a", 21, 21), True),
        (Evidence("verified", "a", 14, 20), False),
        (Evidence("verified", "a", 21, 27), False),
        (Evidence("verified", "a", 19, 19), False),
        (Evidence("verified", "a", 22, 22), False),
        (Evidence("verified", "b", 20, 20), False),
        (Evidence("verified", "a", 20, 20, removed=True), False),
        (Evidence("false", "a", 20, 20), False),
    ],
)
def test_a_citation_must_touch_the_place_and_not_run_far_past_it(cited, expected):
    assert Place("a", 20, 21).cited_by(cited) is expected


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (PLAN.replace("old: 35", "old: 36"), 12, "`old` is not in plan.md"),
        (PLAN.replace("old: 35", "old:\t36"), 12, "`old` is not in plan.md"),
        (PLAN.replace("old: 35 days", "old: days"), 12, "more than once"),
        (PLAN.replace("new: 7", "new: 35"), 11, "differs"),
        (PLAN.replace("{old", "{path: plan.txt, old"), 12, "one of plan.md"),
        (PLAN.replace("quote: Tokens last 30", "quote: key 35"), 14, "not in the flawed plan.md"),
        (PLAN.replace("quote: Tokens last 30 days", "quote: days"), 14, "more than once"),
        (PLAN.replace("quote: We stay on RSA", "quote: old key"), 16, "shares a line"),
        (PLAN.replace("plan.md", "../plan.md"), 3, "relative path"),
        (PLAN.replace("plan.md", "/plan.md"), 3, "relative path"),
        (PLAN.replace("Is the café's plan safe?", "' '"), 1, "question is empty"),
        (PLAN + "split: test\n", 17, "test"),
        (PLAN + "rebutal: x\n", 17, "rebutal"),
        (DIFF.replace("path: z.py, ", ""), 12, "one of added.py, same.py, z.py"),
        (DIFF.replace("gone.py: null", "other.py: null"), 8, "not under `before`"),
        (DIFF.replace("{old: save", "{path: same.py, old: save"), 7, "names same.py"),
    ],
    ids=lambda value: "" if "\n" in str(value) else str(value),
)
def test_a_bad_file_gets_its_name_line_and_cause(load, text, line, cause):
    with pytest.raises(BadInput, match=rf"keys\.yaml\D+{line}\b.*{re.escape(cause)}"):
        load(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_case(load, encoding):
    assert load(PLAN.replace("\n", "\r\n"), encoding) == load(PLAN)


def test_loading_never_runs_the_proof(load, tmp_path):
    case = load(PLAN + f"proof: open({str(tmp_path / 'ran')!r}, 'w')\n")
    assert case.proof.startswith("open(")
    assert not (tmp_path / "ran").exists()


def test_cases_are_named_by_their_path_and_hidden_files_are_passed_over(tmp_path):
    for name in ("b.yml", "team/a.yaml", ".github/ci.yaml", "notes.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(PLAN)
    assert [case.id for case in load_cases(tmp_path)] == ["b", "team/a"]
    assert [case.id for case in load_cases(tmp_path / "b.yml")] == ["b"]


def test_every_bad_file_is_named_at_once(tmp_path):
    for name, text in {"a.yaml": PLAN, "a.yml": PLAN, "b.yaml": "[", "c.yaml": ""}.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(BadInput, match=r"(?s)a\.yml.*already.*b\.yaml.*c\.yaml"):
        load_cases(tmp_path)


def test_a_missing_or_empty_folder_is_refused(tmp_path):
    with pytest.raises(BadInput, match="no such file"):
        load_cases(tmp_path / "typo")
    with pytest.raises(BadInput, match="holds no"):
        load_cases(tmp_path)


def test_the_examples_in_the_manual_load(load):
    manual = (Path(__file__).parents[2] / "docs/bench-cases.md").read_text()
    plan, diff, commit = map(load, re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL))
    assert commit.written.flaw.fix
    assert len(plan.flawed.flaw) == 2
    assert [exhibit.kind for exhibit in diff.flawed.exhibits] == ["file", "change"]
