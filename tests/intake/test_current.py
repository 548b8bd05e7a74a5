from dataclasses import replace

import pytest

from loyal_critic.core import evidence, places
from loyal_critic.core.errors import BadInput
from loyal_critic.core.replies import Citation
from loyal_critic.core.verdict import Location
from loyal_critic.intake import current, differ


def texts(matter):
    return {exhibit.name: exhibit.text for exhibit in matter.exhibits}


@pytest.fixture
def judged(repo, take):
    repo.commit({"a.py": "a\n", "b.py": "b\n"})
    repo.branch("work").commit({"a.py": "A\n", "b.py": "B\n", "c.py": "C\n"})
    return take(base="main")


def test_an_untouched_target_is_the_same_matter(judged):
    assert current(judged) == judged


def test_a_branch_has_its_edits_new_files_deletions_and_reversals(repo, judged):
    repo.commit({"a.py": "AA\n", "b.py": "b\n", "c.py": None, "d.py": "d\n"})
    now = current(judged)
    assert texts(now) == {"a.py": "AA\n", "b.py": "b\n", "c.py": "", "d.py": "d\n"}
    patches = {exhibit.name: exhibit.patch for exhibit in now.exhibits}
    assert "-a\n+AA\n" in patches["a.py"] and "-B\n+b\n" in patches["b.py"]
    assert "deleted file" in patches["c.py"]


def test_uncommitted_work_is_followed_into_its_commit(repo, judged, take):
    repo.write({"a.py": "1\n"})
    matter = take(diff=True)
    repo.commit({"a.py": "2\n"})
    assert texts(current(matter)) == {"a.py": "2\n"}


def test_a_run_that_kept_no_base_follows_its_own_files(repo, judged):
    repo.commit({"a.py": "AA\n"})
    assert "-a\n+AA\n" in current(replace(judged, base="")).exhibits[0].patch


def test_another_branch_is_refused(repo, judged):
    repo.git("switch", "main")
    with pytest.raises(BadInput, match="judged the branch work"):
        current(judged)


def test_files_are_read_again_and_patches_and_passages_are_not(repo, judged, take):
    repo.write({"fix.patch": repo.git("diff", "main"), "p.md": "p\n", "q.md": "q\n"})
    matter = take(files=["fix.patch", "p.md", "q.md"], passages={"note": "n"})
    repo.write({"p.md": "P\n", "q.md": None})
    assert texts(current(matter)) == {"p.md": "P\n", "q.md": ""}


def test_one_diff():
    assert differ.diff("x", "a\n", "a\n") == ""
    assert differ.diff("x", "a\n", "b\n").endswith("--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n")


@pytest.mark.parametrize("how", ["rebase", "merge"])
@pytest.mark.parametrize("uncommitted", [False, True])
def test_what_the_default_branch_brought_is_no_edit(repo, judged, take, how, uncommitted):
    (repo.write if uncommitted else repo.commit)({"a.py": "1\n"})
    matter = take(diff=True) if uncommitted else take(base="main")
    repo.commit()
    repo.git("switch", "main")
    repo.commit({"theirs.py": "t\n", "theirs.bin": b"\0\1\2"})
    repo.git("switch", "work")
    repo.git(how, "main")
    repo.commit({"mine.py": "m\n"})
    assert texts(current(matter)) == texts(matter) | {"mine.py": "m\n"}


def test_a_base_before_the_branch_is_kept(repo, take):
    first = repo.commit({"a.py": "a\n"})
    repo.commit({"b.py": "b\n"})
    repo.branch("work").commit({"c.py": "c\n"})
    matter = take(base=first)
    assert current(matter) == matter


def test_a_committed_version_is_cited_by_its_files_name_and_followed_into_that_file(repo, take):
    repo.commit({"a.py": "safe()\n"})
    repo.branch("work").commit({"a.py": "wipe()\n"})
    repo.write({"a.py": "mended()\n"})
    matter = take(base="main")
    cited = evidence.check(Citation("a.py", 1, "wipe()"), matter)
    assert cited.place == "a.py (committed):1"
    assert places.locate(cited, matter) == Location("a.py", 0, 0)
    repo.git("stash")
    assert texts(current(matter)) == {"a.py": "wipe()\n", "a.py (committed)": "wipe()\n"}
    repo.commit({"a.py": "mended()\n"})
    assert texts(current(matter))["a.py (committed)"] == "mended()\n"
