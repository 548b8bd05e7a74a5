"""In every state of a checkout, the work that the user means is taken, or the cause is given."""

from pathlib import Path

import pytest

from loyal_critic.core.errors import BadInput
from loyal_critic.intake import NothingToReview, Project, gather
from support.repo import Repo


def names(folder, **request):
    matter = gather(Project.at(folder), default_to_branch=True, **request)
    return [exhibit.name for exhibit in matter.exhibits]


def refusal(folder, **request):
    with pytest.raises(BadInput) as error:
        names(folder, **request)
    assert not isinstance(error.value, NothingToReview), error.value
    return str(error.value)


@pytest.fixture
def work(repo):
    """On a branch that conflicts with main."""
    repo.commit({"a.py": "base\n"})
    repo.branch("work").commit({"a.py": "work\n"})
    repo.commit({"b.py": "b\n"})
    repo.git("switch", "main")
    repo.commit({"a.py": "main\n"})
    repo.git("switch", "work")
    return repo


@pytest.mark.parametrize("command", ["merge", "rebase", "cherry-pick"])
def test_conflicts_and_a_branch_halfway_are_refused(work, command):
    work.git(command, "main", check=False)
    assert "conflicts in a.py" in refusal(work.root, diff=True)
    work.write({"a.py": "both\n"}).git("add", "a.py")
    assert f"A {command} is under way" in refusal(work.root)
    assert "under way" in refusal(work.root, base="main")
    assert names(work.root, diff=True) == ["a.py"]


def test_a_bisect_has_no_branch_but_its_commit_can_be_reviewed(work):
    work.git("bisect", "start", "HEAD", "HEAD~2")
    assert "bisect" in refusal(work.root) and "bisect" in refusal(work.root, diff=True)
    assert names(work.root, base="HEAD~") == ["a.py"]


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        ("stash", "stashed"),
        ("update-index --assume-unchanged a.py", "a.py is edited, but marked"),
        ("update-index --skip-worktree a.py", "a.py is edited, but marked"),
        ("checkout -f --detach", "detached"),
    ],
)
def test_work_that_is_out_of_sight_is_not_nothing(work, commands, cause):
    work.git("switch", "main")
    work.write({"a.py": "edited\n"})
    for command in commands.split(";"):
        work.git(*command.split())
    assert cause in refusal(work.root)


@pytest.mark.parametrize("mark", ["--skip-worktree", "--assume-unchanged"])
def test_no_filter_runs_in_the_search_for_overlooked_edits(repo, take, tmp_path, mark):
    repo.git("config", "filter.scrub.clean", f"touch {tmp_path}/ran; grep -v private")
    repo.commit({".gitattributes": "*.nb filter=scrub\n", "a.nb": "one\nprivate\n"})
    repo.git("update-index", mark, "a.nb")
    (tmp_path / "ran").unlink()
    with pytest.raises(NothingToReview):
        take(diff=True)
    repo.write({"a.nb": "two\nlines\n"})
    assert "a.nb is edited, but marked" in refusal(repo.root, diff=True)
    assert not (tmp_path / "ran").exists()


def test_an_edit_that_git_was_told_to_overlook_is_not_sent(work):
    work.git("update-index", "--skip-worktree", "a.py")
    work.write({"a.py": "my own settings\n"})
    assert gather(Project.at(work.root), base="main").exhibits[0].text == "work\n"


def test_a_base_that_is_ahead_is_a_mistake(work):
    work.git("switch", "-c", "early", "work~")
    assert "To review work, switch to it" in refusal(work.root, base="work")


def test_a_worktree_is_no_part_of_the_change_but_its_work_is_not_nothing(work):
    work.git("switch", "main")
    work.git("worktree", "add", "-b", "fix", ".claude/worktrees/fix")
    with pytest.raises(NothingToReview):
        names(work.root)
    side = Repo(work.root / ".claude/worktrees/fix").write({"c.py": "c\n"})
    assert str(side.root) in refusal(work.root, diff=True)
    side.commit()
    assert str(side.root) in refusal(work.root)
    assert (names(side.root), names(work.write({"d.py": "d\n"}).root)) == (["c.py"], ["d.py"])


def test_a_staged_version_that_differs_from_the_disk_is_shown_too(work):
    work.write({"a.py": "staged\n", "b.py": "same\n", "c.py": "c\n", "d.py": "d\n"}).git(
        "add", "-A"
    )
    work.write({"a.py": "work\n", "c.py": "C\n", "d.py": None, "e.py": "e\n"}).git(
        "add", "-N", "e.py"
    )
    matter = gather(Project.at(work.root), diff=True)
    assert {exhibit.name: exhibit.text for exhibit in matter.exhibits} == {
        "a.py (staged)": "staged\n",
        "b.py": "same\n",
        "c.py": "C\n",
        "c.py (staged)": "c\n",
        "d.py (staged)": "d\n",
        "e.py": "e\n",
    }


@pytest.mark.parametrize("staged", [False, True])
def test_a_fix_that_is_not_committed_hides_no_committed_flaw(work, staged):
    work.commit({"a.py": "flaw\n", "c.py": "flaw\n"})
    work.write({"a.py": "fixed\n", "c.py": None}).git("add" if staged else "status", ".")
    matter = gather(Project.at(work.root), default_to_branch=True)
    texts = {e.name: e.text for e in matter.exhibits if e.name != "b.py"}
    assert texts == {"a.py": "fixed\n", "a.py (committed)": "flaw\n", "c.py (committed)": "flaw\n"}
    assert "what `git push` sends" in matter.exhibits[1].patch
    work.commit()
    assert names(work.root) == ["a.py", "b.py"]


@pytest.mark.parametrize("key", ["branch.ui.gh-merge-base", "git-town-branch.ui.parent"])
def test_a_stacked_branch_starts_at_the_parent_that_a_tool_has_recorded(work, key):
    work.branch("ui").commit({"ui.py": "1\n"})
    assert names(work.root) == ["a.py", "b.py", "ui.py"]
    work.git("config", key, "work")
    assert names(work.root) == ["ui.py"]


def test_a_stacked_branch_starts_at_the_branch_it_tracks_and_at_no_mere_ancestor(work, tmp_path):
    work.git("switch", "-c", "ui", "--track", "work")
    work.commit({"ui.py": "1\n"})
    work.git("branch", "backup")
    work.commit({"more.py": "1\n"})
    assert names(work.root) == ["more.py", "ui.py"]
    work.git("branch", "-f", "work")
    assert names(work.root) == ["a.py", "b.py", "more.py", "ui.py"]


@pytest.mark.parametrize("depth", [[], ["--depth=1"]])
def test_a_branch_that_was_fetched_alone_is_not_taken_for_the_default(work, tmp_path, depth):
    job = Repo(tmp_path / "job")
    job.git("fetch", *depth, work.root.as_uri(), "work")
    job.git("switch", "-c", "work", "FETCH_HEAD")
    assert "--base" in refusal(job.root) and "--base" in refusal(job.write({"x": "x"}).root)


def test_a_shallow_clone_never_says_that_nothing_changed(work, tmp_path):
    assert "shallow" in refusal(work.clone(tmp_path / "clone", "--depth=1").root)


def test_commits_outside_a_sparse_checkout_are_read(work):
    work.commit({"far/x.py": "x\n", "near/y.py": "y\n"})
    work.git("sparse-checkout", "set", "--sparse-index", "near")
    assert names(work.root) == ["a.py", "b.py", "far/x.py", "near/y.py"]


def test_untracked_is_what_git_status_shows(work):
    work.git("config", "status.showUntrackedFiles", "no")
    assert names(work.write({"diary.txt": "x\n"}).root) == ["a.py", "b.py"]


def test_a_home_folder_in_git_is_never_swept():
    home = Repo(Path.home())
    home.commit({".bashrc": "a\n", ".vim/vimrc": "v\n"})
    home.write({".bashrc": "b\n", "Documents/medical.txt": "x\n", "code/app/main.py": "x\n"})
    assert "home folder" in refusal(home.root)
    home.git("config", "status.showUntrackedFiles", "no")
    assert names(home.root) == names(home.root / ".vim") == [".bashrc"]
    assert "not in a git repository" in refusal(home.root / "code/app")
