"""What real runs of a script come to."""

import os
import time

import pytest

from loyal_critic.core.proofs import Place, Trial, derive, for_places, steady
from loyal_critic.intake import Project, gather
from loyal_critic.sandbox import trees
from support.proofs import BAD, CITED, GOOD, PRICES, SHOWS_IT, prove, sandbox, script, shop

pytestmark = pytest.mark.slow

CALL = "from shop import prices\nprices.total([1])\n"
FAIL = "print('FAIL: wrong'); raise SystemExit(1)"


@pytest.fixture
def repo(tmp_path):
    return shop(tmp_path / "shop")


def test_a_regression_has_both_outputs_and_what_happened(repo):
    proof = prove(repo, SHOWS_IT)
    assert proof.result == "regression", proof
    assert proof.after.happened == "total([5, 5]) gave 5"
    assert (proof.before.ended, proof.before.output) == ("passed", "")


@pytest.mark.parametrize(
    ("text", "result", "why"),
    [
        (CALL, "not reproduced", "ran the cited code"),
        (CALL + FAIL, "already there", "same way"),
        (CALL + "print('FAIL:', prices.total([2, 2])); exit(1)", "reproduced", "another way"),
        (CALL + "import os\nprint('FAIL:', os.urandom(8)); exit(1)", "already there", "same way"),
        (FAIL, "inconclusive", "without running the cited code"),
        ("from shop import prices\nprices.label(1)\n" + FAIL, "inconclusive", "without running"),
        ("import shop.prices", "inconclusive", "passed without running"),
        (CALL + "assert prices.total([5, 5]) == 10", "inconclusive", "no FAIL line"),
        (CALL + "import not_installed", "inconclusive", "something is missing"),
        (CALL + "print('FAIL: No module named x'); exit(1)", "inconclusive", "not installed"),
        (CALL + "print('FAIL: x')", "inconclusive", "exited 0"),
        (CALL + "import os\nprint('FAIL: x')\nos.abort()", "inconclusive", "exited 134"),
        (CALL + f"if 'set(' in open(prices.__file__).read(): {FAIL}", "inconclusive", "reads src"),
        (CALL + f"if 'set' in prices.total.__code__.co_names: {FAIL}", "inconclusive", "version"),
        (
            CALL + f"import os\nif not os.system('grep -q set {PRICES}'): {FAIL}",
            "inconclusive",
            "grep",
        ),
    ],
)
def test_each_result(repo, text, result, why):
    proof = prove(repo, text)
    assert proof.result == result and why in proof.why, proof


def test_code_is_traced_in_threads_and_child_processes_and_may_print_tracebacks(repo):
    child = (
        f"import subprocess, sys\nsys.exit(subprocess.call([sys.executable, '-c', {SHOWS_IT!r}]))"
    )
    thread = """
        import traceback
        from concurrent.futures import ThreadPoolExecutor
        from shop.prices import total
        try:
            ThreadPoolExecutor().submit(total, [[]]).result()
        except TypeError as error:
            traceback.print_exc()
            if "unhashable" in str(error):
                print("FAIL:", error); exit(1)
    """
    assert [prove(repo, text).result for text in (child, thread)] == ["regression"] * 2


def test_a_script_counts_only_for_the_objections_whose_code_it_ran(repo):
    other = Place(path=PRICES, line=7, end_line=7)
    proof = prove(repo, SHOWS_IT, [other, CITED])
    results = [for_places(proof, [place]).result for place in (CITED, other, Place("NEWS.md"))]
    assert results == ["regression", "inconclusive", "regression"]


def test_a_committed_version_has_no_part_in_the_copy(repo):
    repo.write({PRICES: GOOD}).branch("work").commit({PRICES: None, "src/shop/sums.py": GOOD})
    repo.write({PRICES: GOOD, "src/shop/sums.py": None, "NEWS.md": "Nothing moved.\n"})
    project = Project.at(repo.root)
    before, after = trees.versions(project, gather(project, base="main"))
    assert after.keys() == {*before, "NEWS.md"}


@pytest.mark.parametrize("held", ["staged", "committed"])
def test_a_fix_on_disk_does_not_clear_the_version_that_git_holds(repo, held):
    repo.branch("work").git(*(["add", "-A"] if held == "staged" else ["commit", "-am", "Sum"]))
    repo.write({PRICES: GOOD.replace("sum(prices)", "sum(list(prices))")})
    cited = Place(f"{PRICES} ({held})", 3, 3)
    with sandbox(repo, gather(Project.at(repo.root), base="main")) as box:
        proof = for_places(box.prove(script(SHOWS_IT), [cited]), [cited])
    assert proof.result == "inconclusive" and "on disk" in proof.why, proof.why


def test_a_script_may_stand_in_for_a_generated_file(tmp_path):
    repo = shop(tmp_path, {"src/shop/__init__.py": "from ._version import __version__\n"})
    stand_in = "open('src/shop/_version.py', 'w').write('__version__ = 0')\n"
    assert prove(repo, stand_in + SHOWS_IT).result == "regression"


def test_new_code_that_fails_is_reproduced(repo):
    repo.write({"src/shop/tax.py": "RATE = 19\n"})
    text = f"from shop.tax import RATE\nif RATE > 1: {FAIL}"
    proof = prove(repo, text, [Place(path="src/shop/tax.py", line=1, end_line=1)])
    assert (proof.result, proof.before.ended) == ("reproduced", "broken")


def test_a_flaky_script_is_inconclusive_on_either_side(repo):
    passed, failed = (
        Trial(ended="passed", touched=(CITED,)),
        Trial(ended="failed", touched=(CITED,)),
    )
    assert derive(steady([passed, failed, passed]), [])[0] == "inconclusive"
    assert derive(failed, [passed, passed, failed])[0] == "inconclusive"
    # Runs share nothing but the clock, so this fails until a moment that its first run awaits.
    with sandbox(repo) as box:
        box.open()
        wait = f"import time\nleft = {time.time() + 8} - time.time()\n"
        proof = box.prove(script(f"{CALL}{wait}if left > 0: time.sleep(left); {FAIL}"), [CITED])
    assert proof.result == "inconclusive" and "flaky" in proof.why


def test_no_run_sees_what_another_left_behind(repo):
    text = """
        import os, shutil
        from shop import prices
        assert prices.total([5, 5]) in (5, 10) and not os.path.exists("left")
        assert os.path.isfile(".gitignore") and not os.path.islink("src")
        os.makedirs("left/deep"); os.chmod("left", 0)
        open(".gitignore", "w").close()
        shutil.move("src", "moved"); os.symlink("/tmp", "src")
    """
    assert prove(repo, script(text).text + SHOWS_IT).result == "regression"
    assert (repo.root / PRICES).read_text() == BAD


def test_the_change_is_run_as_it_was_judged(repo):
    matter = gather(Project.at(repo.root), diff=True)
    repo.commit({PRICES: GOOD, "src/shop/__init__.py": "raise SystemExit(3)"})
    with sandbox(repo, matter) as box:
        assert box.prove(script(SHOWS_IT), [CITED]).result == "regression"


def test_deleted_moved_and_executable_files_are_as_in_each_version(tmp_path):
    repo = shop(tmp_path / "shop", {"old/gone.py": "x = 1\n", "a.txt": "some words\n" * 9})
    repo.write({"old/gone.py": None, "a.txt": None, "b.txt": "some words\n" * 9, "run": "a\r\n"})
    os.chmod(repo.root / "run", 0o755)  # noqa: PTH101
    look = "import os\nprint(sorted({'old', 'a.txt', 'b.txt'} & {*os.listdir()}))\n"
    look += "if os.access('run', os.X_OK): print(open('run', 'rb').read())\n"
    proof = prove(repo, look + SHOWS_IT)
    assert proof.before.output == "['a.txt', 'old']"
    assert proof.after.output.startswith("['b.txt']\nb'a\\r\\n'")


@pytest.mark.parametrize("state", ["unapplied", "applied", "committed", "foreign"])
def test_a_patch_is_run_whether_or_not_it_is_applied(repo, tmp_path, state):
    (patch := tmp_path / "change.patch").write_text(repo.git("diff"))
    repo.write({PRICES: {"unapplied": GOOD, "foreign": "x = 1\n"}.get(state, BAD)})
    if state == "committed":
        repo.commit()
    with sandbox(repo, gather(Project.at(repo.root), files=[str(patch)])) as box:
        proof = box.prove(script(SHOWS_IT), [CITED])
    assert proof.result == ("inconclusive" if state == "foreign" else "regression"), proof
    assert ("does not apply" in proof.why) == (state == "foreign")


def test_a_file_in_a_plain_folder_has_no_base(tmp_path):
    (tmp_path / PRICES).parent.mkdir(parents=True)
    (tmp_path / PRICES).write_text(BAD)
    with sandbox(None, gather(Project.at(tmp_path), files=[PRICES])) as box:
        proof = box.prove(script(SHOWS_IT), [CITED])
    assert (proof.result, proof.before) == ("reproduced", None)


def test_a_proof_passes_again_after_a_fix_that_moves_the_code(repo):
    proof = prove(repo, SHOWS_IT)
    repo.write({PRICES: "from shop.sums import total\n", "src/shop/sums.py": GOOD})
    with sandbox(repo) as box:
        assert box.again(proof).ended == "passed"
