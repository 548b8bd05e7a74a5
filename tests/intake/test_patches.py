import difflib
import textwrap
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loyal_critic.core.errors import BadInput
from loyal_critic.intake import NothingToReview, Project, gather

OLD = "".join(f"line {n}\n" for n in range(1, 41))
NEW = OLD.replace("line 10\n", "ten é\nand a half\n").replace("line 30\n", "")
SMALL = "--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-old\n+new\n"


@pytest.fixture
def piped(take):
    def piped(patch):
        data = patch.encode() if isinstance(patch, str) else patch
        return take(files=["-"], stdin=BytesIO(data))

    return piped


@pytest.fixture
def commit(repo):
    repo.commit({"src/x.py": OLD})
    return repo.commit({"src/x.py": NEW}, "Spell out tén\n\nIt reads better.")


def test_lines_keep_their_numbers_and_no_quote_spans_a_gap(repo, commit, piped):
    (change,) = piped(repo.git("diff", "HEAD~")).exhibits
    assert (change.name, change.kind, change.old_name) == ("src/x.py", "change", "")
    assert change.text.split("\n")[10] == "and a half"
    assert change.old_text.split("\n")[29] == "line 30"
    for text in (change.text, change.old_text):
        assert "line 13" in text and "line 27" in text
        assert "line 13 line 27" not in " ".join(text.split())


lines = st.lists(st.sampled_from(["a", "b", "", "-- x", "++ y", "@@", " ", "\f", "é"]), max_size=30)


@given(lines, lines, st.integers(0, 3))
def test_every_line_that_a_patch_shows_is_at_its_true_number(tmp_path_factory, old, new, context):
    patch = "\n".join(difflib.unified_diff(old, new, "a/x", "b/x", n=context, lineterm=""))
    if not patch:
        return
    project = Project.at(tmp_path_factory.getbasetemp())
    (change,) = gather(project, passages={"patch": patch + "\n"}).exhibits
    for rebuilt, true in ((change.old_text, old), (change.text, new)):
        for number, line in enumerate(rebuilt.split("\n")[:-1]):
            assert line in (true[number], "", "[not in the patch]")
    assert set(new) - set(old) <= set(change.text.split("\n"))


@pytest.mark.parametrize(
    "command",
    [
        "diff --no-prefix HEAD~",
        "diff --color=always HEAD~",
        "-c diff.mnemonicPrefix=true diff HEAD~",
        "diff --stat -p HEAD~",
        "show --oneline",
        "show --color=always",
        "format-patch -1 --stdout",
    ],
)
def test_a_patch_is_the_same_however_git_printed_it(repo, commit, piped, command):
    assert piped(repo.git(*command.split())).exhibits == piped(repo.git("diff", "HEAD~")).exhibits


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_patch_saved_by_powershell_is_the_same(repo, commit, piped, encoding):
    patch = repo.git("diff", "HEAD~")
    assert piped(patch.replace("\n", "\r\n").encode(encoding)) == piped(patch)


@pytest.mark.parametrize("command", ["show", "format-patch -1 --stdout"])
def test_a_patchs_commit_message_is_the_intent(repo, commit, piped, command):
    assert piped(repo.git(*command.split())).intent == "Spell out tén\n\nIt reads better."


def test_a_series_keeps_each_change_to_a_file(repo, commit, piped):
    matter = piped(repo.git("format-patch", "--root", "--stdout"))
    assert [exhibit.name for exhibit in matter.exhibits] == ["src/x.py", "src/x.py (2)"]


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [("x.py.orig", "x.py", "x.py"), ("v1/s/x.py", "v2/s/x.py", "s/x.py"), ("a/x", "a/x", "a/x")],
)
def test_plain_diff_names_the_file_and_not_its_copy(piped, old, new, name):
    header = f"--- {old}\t2026-01-01 10:00:00\n+++ {new}\t2026-01-02 10:00:00\n"
    (change,) = piped(header + "@@ -1 +1 @@\n-a\n+b\n").exhibits
    assert (change.name, change.old_name) == (name, "")


@pytest.mark.parametrize("options", [[], ["--no-prefix"], ["--src-prefix=c/", "--dst-prefix=w/"]])
def test_a_patch_names_and_lists_the_same_files_as_the_branch(repo, take, piped, options):
    token = "TOKEN=hunter2\n" * 9
    repo.commit({"données/é.py": "a\n", "old name": OLD, "gone": "g\n", ".env": token, "b/a": "1"})
    repo.write({"données/é.py": "b\n", "old name": None, "new name": NEW, "gone": None, "b/a": "2"})
    repo.write({".env": None, "notes": token + "X=1\n", "uv.lock": "l\n", "p.png": b"\0\1\xff" * 9})
    (repo.root / "link").symlink_to("gone")
    repo.commit({"a b/c d.py": "c\n", "empty": "", "a/new": "n\n", "k/é.pem": "hunter2\n"})
    patch, branch = piped(repo.git("diff", *options, "HEAD~")), take(base="HEAD~")
    assert {(e.name, e.old_name) for e in patch.exhibits} == {
        (e.name, e.old_name) for e in branch.exhibits
    }
    assert set(patch.listed) == set(branch.listed)
    assert "hunter2" not in repr(patch)


@pytest.mark.parametrize(
    "plan",
    [
        f"# Plan\n\n```diff\n{SMALL}```\n",
        f"Do this:\n\n{SMALL}\nThen deploy.\n",
        "---\na: b\n---\n",
    ],
)
def test_a_plan_that_holds_a_diff_is_a_plan(repo, take, piped, plan):
    repo.write({"plan.md": plan})
    assert [(e.kind, e.text) for e in take(files=["plan.md"]).exhibits] == [("file", plan)]
    assert [(e.kind, e.text) for e in piped(plan).exhibits] == [("text", plan)]


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (SMALL.replace("+1 @@", "+1,5 @@"), "stdin:5: .*shorter"),
        (SMALL + "+smuggled\n", "stdin:6: .*longer"),
        (SMALL + "@@ -1 +1 @@\n-a\n+b\n", "overlap"),
        (SMALL.replace("+1 @@", "+99999999999 @@"), "20 MB"),
        ("diff --cc x\n--- a/x\n+++ b/x\n@@@ -1 -1 +1 @@@\n", "stdin:1: .*combined diff"),
        ("diff --git a/x.py b/x.py\nBinary files a/x.py and b/x.py differ\n", r"x\.py \(binary"),
        ("Only in v2: new.py\n" + SMALL, "stdin:1: .*diff -ruN"),
        (SMALL + "Submodule lib 1234567..89abcde:\n", "stdin:6: .*does not show"),
    ],
)
def test_a_damaged_patch_is_refused_with_its_cause(piped, patch, cause):
    with pytest.raises(BadInput, match=cause):
        piped(patch)


def test_an_empty_pipe_is_nothing_to_review(piped):
    with pytest.raises(NothingToReview):
        piped("")


def test_a_patch_is_judged_from_head_and_a_document_from_no_base(repo, commit):
    project = Project.at(repo.write({"fix.patch": SMALL}).root)
    assert gather(project, files=["fix.patch"]).base == commit
    assert gather(project, files=["src/x.py"]).base == ""


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        (b"# caf\xe9\nx=1\n", b"# caf\xe9\nx=2\n", " # caf‹e9›\n-x=1\n+x=2\n"),
        (b"ls\n", b"ls\r\n", "-ls\n+ls‹0d›\n"),
        (b"a\r\nb\r\n", b"a\r\nc\r\n", " a\n-b\n+c\n"),
    ],
)
def test_a_patch_keeps_its_files_bytes(repo, piped, tmp_path, before, after, shown):
    repo.commit({"run": before})
    repo.write({"run": after}).git("diff", f"--output={tmp_path}/p")
    assert shown in piped((tmp_path / "p").read_bytes()).exhibits[0].patch


def test_a_copy_and_words_after_the_last_hunk_are_not_lost(repo, commit, piped):
    repo.commit({"copy.py": NEW})
    matter = piped(repo.git("diff", "-C", "-C", "HEAD~") + "Then drop the table.\n")
    assert "copy from src/x.py" in matter.exhibits[0].patch
    assert matter.intent == "Then drop the table."


def test_a_patch_cannot_move_source_out_of_sight(repo, commit, take):
    repo.commit({"src/x.py": None, "vendor/x.py": OLD, "vendor/y.jar": b"\0"})
    patch = repo.git("diff", "--binary", "HEAD~")
    matter = take(passages={"patch": patch}, exclusions=lambda _: ("vendor/",))
    assert [exhibit.old_name for exhibit in matter.exhibits] == ["src/x.py"]
    assert ([item.name for item in matter.listed], matter.intent) == (["vendor/y.jar"], "")


@pytest.mark.parametrize("indent", ["", "    ", "> "])
def test_a_secret_files_diff_is_masked_inside_a_document_too(take, indent):
    diffs = "--- a/.env\n+++ b/.env\n@@ -5,2 +5,2 @@ A=plain\n-B=plain\n+B=plainer\n C=plain\n"
    diffs += SMALL.replace("new", "size = large")
    plan = f"# Plan\n\n```diff\n{textwrap.indent(diffs, indent)}```\n\nThen deploy.\n"
    matter = take(question=plan, passages={"plan": plan})
    assert "plain" not in repr(matter)
    assert all(part in matter.exhibits[0].text for part in ("+B=", "+size = large", "Then deploy."))
