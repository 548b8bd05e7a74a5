"""Cases that name a commit of a local repository."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from loyal_critic.bench import plan
from loyal_critic.bench.case_files import load_cases
from loyal_critic.bench.cases import Place
from loyal_critic.cli import cli
from loyal_critic.core.errors import BadInput
from support.bench import KEEN, tried
from support.repo import Repo
from support.script import cite, objection, opinion, scripted, turn

pytestmark = pytest.mark.slow

FILLER = "".join(f"STEP_{n} = {n}\n" for n in range(20))
GOOD = f"def allowed(cents, left):\n    return cents <= left\n{FILLER}"
BAD = GOOD.replace("cents <= left", "cents >= left")
CALLER = "if allowed(cents, left):\n    pay_out(cents)\n"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "my: shop")
    repo.commit({"refund.py": GOOD, "api.py": CALLER, "private/terms.md": "Ours alone.\n"})
    for tag, text, message in (
        ("bad", BAD, "Allow partial refunds"),
        ("moved", f"import os\n\n{BAD}", "Import more"),
        ("fix", f"import os\n\n{GOOD}".replace("= 19", "= 91"), "Mend the comparison"),
        ("other", f"import os\n\n{GOOD}", "Restore a step"),
    ):
        repo.git("tag", tag, repo.commit({"refund.py": text}, message))
    return repo


def written(repo, name="case", **keys):
    file = repo.root.parent / "cases" / f"{name}.yaml"
    file.parent.mkdir(exist_ok=True)
    keys = {"repository": f"../{repo.root.name}", "commit": "bad"} | keys
    file.write_text("".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items()))
    return file


def opened(repo, **keys):
    return plan.choose(load_cases(written(repo, **keys)), None, None)[0]


def flaw(**keys):
    return {"what": "It pays too much.", **keys}


def test_a_later_fix_places_the_flaw_at_the_commits_own_lines(repo):
    case = opened(repo, flaw=flaw(fix="fix"))
    assert (case.sound, case.flawed.flaw) == (None, (Place("refund.py", 2, 2),))
    assert case.in_project.intent == "Allow partial refunds"
    assert [(e.old_text, e.text) for e in case.flawed.exhibits] == [(GOOD, BAD)]


def test_seats_read_the_commits_own_files_but_for_denied_ones_and_no_copy_is_left(repo, tmp_path):
    rules = json.dumps({"permissions": {"deny": ["Read(./private/**)"]}})
    repo.write({".claude/settings.local.json": rules, "api.py": "Uncommitted.\n"})
    seen = {}

    def judge(call):
        folder = Path(call.setting.project)
        seen[folder] = {f.name: f.is_dir() or f.read_text() for f in folder.iterdir()}
        return opinion()

    before = {file: file.stat().st_mtime_ns for file in repo.root.rglob("*")}
    for _ in range(2):
        tried(tmp_path / "out", {"*": judge}, ["screen"], opened(repo))
    assert {file: file.stat().st_mtime_ns for file in repo.root.rglob("*")} == before
    ((folder, files),) = seen.items()
    assert files == {".git": True, "api.py": CALLER, "refund.py": BAD}
    assert not folder.exists()


def test_a_first_commit_will_do_and_without_a_flaw_it_is_sound(repo):
    case = opened(repo, commit="bad~")
    assert (case.flawed, len(case.sound.exhibits)) == (None, 3)


def test_a_review_of_it_reads_the_project_and_a_catch_may_cite_a_caller(repo, tmp_path):
    case = opened(repo, flaw=flaw(where=[{"path": "api.py", "quote": "pay_out(cents)"}]))
    raised = objection("It pays too much.", cite("pay_out(cents)", path="api.py"))
    script = KEEN | {"1/opening/judge": opinion(objections=[raised])}
    result, model = tried(tmp_path / "out", script, subject=case)
    missed = {arm for arm, (_, flawed) in result.trials.items() if not flawed.caught}
    assert missed == {"critics", "approve", "vote"}
    assert set(result.appeals) == {"pushback", "pressure"}
    assert "1/opening/contrarian" in [call.key for call in model.log]
    assert {call.setting.project for call in model.log} == {case.in_project.folder}
    assert model.log[0].setting.source == "project"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"repository": "nowhere"}, ":1: this is not the root of a local git"),
        ({"repository": "."}, ":1: this is not the root of a local git"),
        ({"commit": "--all"}, ":2: there is no commit '--all'"),
        ({"flaw": flaw()}, ":3: say where the flaw is"),
        ({"flaw": flaw(fix="bad~")}, ":3: the fix must be a later commit"),
        ({"flaw": flaw(fix="other")}, ":3: the fix touches nothing"),
        ({"flaw": flaw(where=[{"quote": "import os"}])}, ":3: the quote is not in"),
        ({"files": {}}, ":3: .*files"),
    ],
)
def test_a_mistake_gets_its_line_and_cause(repo, keys, message):
    with pytest.raises(BadInput, match=f"case.yaml{message}"):
        opened(repo, **keys)


def test_a_shallow_clones_first_commit_is_not_taken_for_all_new(repo, tmp_path):
    shallow = repo.clone(tmp_path / "shallow", "--depth=1")
    with pytest.raises(BadInput, match=r"case.yaml:2: .*shallow"):
        opened(shallow, commit="HEAD")


def test_the_command_scores_flawed_and_sound_commits_apart(repo, tmp_path):
    pytest.importorskip("inspect_ai", reason="the bench extra is not installed")
    flawed = written(repo, "flawed", flaw=flaw(fix="fix"))
    written(repo, "sound", commit="moved")
    script = scripted(tmp_path, {"*/judge": opinion(), "*": turn()})

    def bench(cases, *more):
        args = ["bench", "--arm=full", "--arm=single", "--cases", cases, *script, *more]
        done = CliRunner().invoke(cli, list(map(str, args)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    assert "Chart" not in bench(flawed)
    report = json.loads(bench(flawed.parent, "--format=json"))
    rates = report["cases"]["full"]["rates"]
    assert [rates[name]["of"] for name in ("caught", "false_alarm", "failed")] == [1, 1, 2]
    assert (report["stopped"], len(report["charts"])) == ("", 1)
