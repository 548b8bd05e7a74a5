import pytest

from loyal_critic.core.errors import BadInput
from loyal_critic.intake import NothingToReview, Project, gather


def branch_of(repo):
    matter = gather(Project.at(repo.root), default_to_branch=True)
    return [exhibit.name for exhibit in matter.exhibits], matter.base, matter


@pytest.fixture
def fork(repo):
    """Where feature/login left main, which has moved on since."""
    fork = repo.commit({"old.py": "old\n"})
    repo.commit({"later.py": "later\n"})
    repo.git("switch", "-c", "feature/login", fork)
    repo.commit({"a.py": "a\n"}, "Add a\n\nBecause.")
    repo.commit({"b.py": "b\n"}, "Add b")
    return fork


def test_with_no_target_it_is_the_branch_since_its_merge_base_and_uncommitted_work(repo, fork):
    names, base, matter = branch_of(repo.write({"c.py": "c\n"}))
    assert (names, base) == (["a.py", "b.py", "c.py"], fork)
    assert matter.target == "feature/login since main (3 files)"
    assert matter.intent == "Add a\n\nBecause.\n\nAdd b"


def test_runs_on_one_branch_share_an_identity(repo, fork, take):
    repo.write({"c.py": "c\n"})
    requests = [{"diff": True}, {"base": "main"}, {"default_to_branch": True}]
    assert {take(**request).identity for request in requests} == {"branch:feature/login"}


def test_a_named_target_replaces_the_branch(repo, fork, take):
    assert len(take(default_to_branch=True, files=["old.py"]).exhibits) == 1
    assert len(take(default_to_branch=True, passages={"plan": "Do it."}).exhibits) == 1


def test_a_detached_head_is_reviewed_but_has_no_identity(repo, fork):
    repo.git("switch", "--detach")
    names, base, matter = branch_of(repo)
    assert (names, base, matter.identity) == (["a.py", "b.py"], fork, "")


@pytest.mark.parametrize("name", ["main", "only"])
def test_the_default_branch_itself_is_never_taken_whole(repo, name):
    repo.commit({"a.py": "a\n"})
    repo.git("branch", "-M", name)
    with pytest.raises(NothingToReview):
        branch_of(repo)
    assert branch_of(repo.write({"b.py": "b\n"}))[0] == ["b.py"]


def test_on_the_default_branch_unpushed_commits_count(repo, tmp_path):
    repo.commit({"a.py": "a\n"})
    repo.git("branch", "-M", "stable")
    clone = repo.clone(tmp_path / "clone")
    clone.commit({"b.py": "b\n"})
    assert branch_of(clone)[2].target == "stable since origin/stable (1 file)"


def test_a_stale_copy_of_the_default_branch_adds_nobody_elses_work(repo, tmp_path):
    repo.commit({"a.py": "a\n"})
    clone = repo.clone(tmp_path / "clone")
    repo.commit({"theirs.py": "t\n"})
    clone.git("fetch")
    clone.git("switch", "-c", "work", "origin/main")
    clone.commit({"mine.py": "m\n"})
    assert branch_of(clone)[0] == ["mine.py"]


def test_before_the_first_commit_only_an_explicit_diff_takes_the_files(repo, take):
    repo.write({"a.py": "a\n"}).git("add", "a.py")
    repo.write({"b.py": "b\n"})
    with pytest.raises(BadInput, match="no commits yet"):
        branch_of(repo)
    assert [exhibit.name for exhibit in take(diff=True).exhibits] == ["a.py", "b.py"]


def test_a_shallow_clone_that_lacks_the_base_says_how_to_fetch_it(repo, fork, tmp_path):
    alone = repo.clone(tmp_path / "alone", "--depth=1")
    alone.git("remote", "set-head", "origin", "--delete")
    with pytest.raises(BadInput, match="--base"):
        branch_of(alone)
    tips = repo.clone(tmp_path / "tips", "--depth=1", "--no-single-branch")
    with pytest.raises(BadInput, match="git fetch --unshallow"):
        gather(Project.at(tips.root), base="origin/main")


@pytest.mark.parametrize(
    "base", ["nope", "--output=x", "main..HEAD", "^main", "\0", "@{9}", "@{u}"]
)
def test_a_base_that_is_no_commit_is_bad_input(repo, fork, take, base):
    with pytest.raises(BadInput, match="no commit or branch"):
        take(base=base)
