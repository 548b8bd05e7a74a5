import json
import os
import subprocess
from pathlib import Path

import pytest

from loyal_critic.core.errors import BadInput
from loyal_critic.intake import NothingToReview, Project, gather
from support.repo import Repo

SOURCE = "".join(f"def step_{n}():\n    return {n}\n" for n in range(20))
EDITED = SOURCE.replace("return 7", "return -7")
SECRET = "".join(f"TOKEN_{n}=hunter2-{n}\n" for n in range(10))
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))


def exhibits(matter):
    return {exhibit.name: exhibit for exhibit in matter.exhibits}


def listed(matter):
    return {item.name: item.why for item in matter.listed}


def test_a_diff_is_staged_unstaged_and_untracked_work_but_not_ignored_files(repo, take):
    repo.commit({"a.py": SOURCE, "b.py": "b\n", "same.py": "s\n", ".gitignore": "out/\n"})
    repo.write({"b.py": "staged\n"}).git("add", "b.py")
    repo.write({"a.py": EDITED, "new/deep/c.py": "c\n", "out/x.py": "x\n", "same.py": "s\n"})
    matter = take(diff=True)
    assert list(exhibits(matter)) == ["a.py", "b.py", "new/deep/c.py"]
    change = matter.exhibits[0]
    assert (change.kind, change.old_text, change.text) == ("change", SOURCE, EDITED)
    assert change.patch.split("\n")[1:] == repo.git("diff", "a.py").split("\n")[2:]
    assert matter.target == "uncommitted work on main (3 files)"
    assert (matter.identity, matter.kind, matter.listed) == ("branch:main", None, ())


def test_the_patches_turn_the_base_into_the_working_tree(repo, take, tmp_path):
    repo.commit({"a.py": SOURCE, "gone.py": "x\n", "run": "ls\n", "old.txt": SECRET, "e": "end"})
    copy = repo.clone(tmp_path / "copy")
    repo.write({"a.py": EDITED, "gone.py": None, "old.txt": None, "new.txt": SECRET + "more\n"})
    repo.write({"e": "the end", "empty": ""})
    (repo.root / "run").chmod(0o755)
    (tmp_path / "all.patch").write_text("".join(e.patch for e in take(diff=True).exhibits))
    copy.git("apply", tmp_path / "all.patch")
    assert copy.git("rev-parse", copy.commit() + ":") == repo.git("rev-parse", repo.commit() + ":")


def test_renames_keep_both_names_and_deletions_keep_their_lines(repo, take):
    repo.commit({"old.py": SOURCE, "gone.py": "check()\n"})
    repo.write({"old.py": None, "pkg/new.py": EDITED, "gone.py": None})
    found = exhibits(take(diff=True))
    assert (found["pkg/new.py"].old_name, found["pkg/new.py"].old_text) == ("old.py", SOURCE)
    assert (found["gone.py"].text, found["gone.py"].old_text) == ("", "check()\n")
    assert len(found) == 2


@pytest.mark.parametrize("name", ["données/é.py", "a b/c d.py", "-n.py", 'q"\\.py', "a\nb", ":!*"])
def test_a_file_with_an_unusual_name_is_reviewed_and_citable(repo, take, name):
    repo.commit({name: SOURCE})
    repo.write({name: EDITED})
    assert exhibits(take(diff=True))[name].old_text == SOURCE
    assert Project.at(repo.root).read(name) == EDITED


def test_names_that_are_not_utf8_become_distinct_encodable_names(repo, take):
    repo.write({os.fsdecode(b"\xe9.py"): "one\n", os.fsdecode(b"\xe8.py"): "two\n"})
    matter = take(diff=True)
    assert [e.name for e in matter.exhibits] == ["\ufffd.py", "\ufffd.py (2)"]
    assert all(e.patch.encode() for e in matter.exhibits)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_windows_files_give_the_same_change_as_clean_ones(repo, take, encoding):
    def saved(text):
        return ("# café\n" + text).replace("\n", "\r\n").encode(encoding)

    repo.commit({"a.ps1": saved(SOURCE)})
    repo.write({"a.ps1": saved(EDITED)})
    (change,) = take(diff=True).exhibits
    assert (change.old_text, change.text) == ("# café\n" + SOURCE, "# café\n" + EDITED)
    assert "\n-    return 7\n+    return -7\n" in change.patch


def test_a_subfolder_or_a_worktree_sees_the_whole_change(repo, tmp_path):
    repo.commit({"a.py": "a\n", "sub/b.py": "b\n"})
    repo.git("worktree", "add", "-b", "side", tmp_path / "side")
    side = Repo(tmp_path / "side").write({"a.py": "A\n", "sub/b.py": "B\n"})
    matter = gather(Project.at(side.root / "sub"), diff=True)
    assert list(exhibits(matter)) == ["a.py", "sub/b.py"]
    assert (matter.project, matter.identity) == (str(side.root), "branch:side")


def test_a_merge_conflict_is_read_against_head(repo, take):
    repo.commit({"a.py": "base\n"})
    repo.branch("side").commit({"a.py": "side\n"})
    repo.git("switch", "main")
    repo.commit({"a.py": "main\n"})
    repo.git("merge", "side", check=False)
    (change,) = take(diff=True).exhibits
    assert change.old_text == "main\n" and change.text.startswith("<<<<<<<")


def test_what_cannot_be_read_is_listed_with_its_reason(repo, take, tmp_path):
    module = Repo(repo.root / "module")
    module.commit({"m.py": "1\n"})
    repo.commit({"pipe": "x\n", "eol.txt": "x\n", "logo.png": PNG})
    module.commit({"m.py": "2\n"})
    Repo(repo.root / "nested").commit({"n.py": "n\n"})
    repo.write({"a.py": "a\n", "uv.lock": "l\n", "app.min.js": "m\n", "logo.png": PNG * 2})
    repo.write({".env": SECRET, "eol.txt": "x\r\n", "pipe": None})
    os.mkfifo(repo.root / "pipe")
    (repo.root / "broken").symlink_to("nowhere")
    (repo.root / "alias").symlink_to(".env")
    matter = take(diff=True)
    assert listed(matter) == {
        ".env": "secret, withheld",
        "alias": "link",
        "app.min.js": "generated",
        "broken": "link",
        "eol.txt": "only line ends or encoding changed",
        "logo.png": "binary",
        "module": "submodule",
        "nested": "nested repository",
        "pipe": "special file",
        "uv.lock": "lock file",
    }
    assert "a.py" in exhibits(matter) and "hunter2" not in repr(matter)


def test_a_folder_that_became_a_link_is_not_followed(repo, take, tmp_path):
    repo.commit({"conf/a.txt": "ours\n"})
    (repo.root / "conf").rename(tmp_path / "outside")
    (tmp_path / "outside/a.txt").write_text("hunter2\n")
    (repo.root / "conf").symlink_to(tmp_path / "outside")
    matter = take(diff=True)
    assert "hunter2" not in repr(matter) and listed(matter) == {"conf": "link"}


@pytest.mark.parametrize("left", [None, "EMPTY=1\n"])
def test_a_secret_stays_withheld_under_a_new_name(repo, take, left):
    repo.commit({".env": SECRET})
    repo.write({".env": left, "notes.txt": SECRET + "MORE=1\n", "a.py": "a\n"})
    matter = take(diff=True)
    assert listed(matter) == dict.fromkeys([".env", "notes.txt"], "secret, withheld")
    assert "hunter2" not in repr(matter)


def test_a_private_key_or_an_encrypted_file_is_withheld_whatever_its_name(repo, take):
    key = "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2\n-----END OPENSSH PRIVATE KEY-----\n"
    repo.commit({".gitattributes": "vault.txt filter=git-crypt\n", "vault.txt": b"\0GITCRYPT\0"})
    repo.write({"deploy": key, "vault.txt": SECRET, "a.sh": key + "rm x\n"})
    matter = take(diff=True)
    assert listed(matter) == dict.fromkeys(["deploy", "vault.txt"], "secret, withheld")
    assert list(exhibits(matter)) == ["a.sh"]


def test_a_change_cannot_hide_source_by_marking_it(repo, take):
    header = "# Code generated by a tool. DO NOT EDIT.\n"
    before = {"attr.py": SOURCE, "head.py": "a\n", "auth.py": "check()\n", "made.py": header}
    repo.commit(before | {".gitattributes": "gen/** linguist-generated\n", "gen/x.py": "x\n"})
    repo.branch("work").commit(
        {
            ".gitattributes": "*.py linguist-generated binary\n",
            "attr.py": EDITED,
            "head.py": header + "evil()\n",
            "new.py": header + "evil(1)\n",
            "nul.js": b"// \0\nevil(2)\n",
            "auth.py": None,
            "yarn.lock": "check()\n",
            "made.py": header + "more\n",
            "gen/x.py": "y\n",
        }
    )
    matter = take(base="main")
    assert listed(matter) == {
        "gen/x.py": "generated",
        "made.py": "generated",
        "yarn.lock": "lock file",
    }
    found = exhibits(matter)
    assert "+    return -7" in found["attr.py"].patch and "-check()" in found["auth.py"].patch
    assert all("+evil(" in found[name].patch for name in ("head.py", "new.py", "nul.js"))


def test_a_change_cannot_hide_source_behind_its_own_deny_rule(repo, take):
    def denying(*names):
        return json.dumps({"permissions": {"deny": [f"Read({name})" for name in names]}})

    repo.commit({".claude/settings.json": denying("pay.csv")})
    repo.branch("work").commit({".claude/settings.json": denying("pay.csv", "x"), "pay.csv": "1"})
    assert listed(take(base="main")) == {"pay.csv": "secret, withheld"}
    repo.commit({"x": "evil()\n"})
    with pytest.raises(BadInput, match="edits x, and hides it with a new deny rule"):
        take(base="main")


def test_nothing_that_the_repository_configures_runs_and_nothing_is_written(repo, take, tmp_path):
    trap = tmp_path / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    trap.chmod(0o755)
    module = Repo(repo.root / "module")
    module.commit({"m.py": "1\n"})
    attributes = "a.py diff=x filter=x=y\nb.py filter=p\n"
    repo.commit({".gitattributes": attributes, "a.py": "a\n", "b.py": "b\n"})
    repo.git("update-index", "--split-index")
    repo.write({"a.py": "A\n", "b.py": "b\n", "module/m.py": "2\n"})
    for hook in ("post-index-change", "reference-transaction"):
        (repo.root / ".git/hooks" / hook).symlink_to(trap)
    keys = "diff.external diff.x.command diff.x.textconv core.fsmonitor core.pager gpg.program"
    for key in [*keys.split(), "filter.x=y.clean", "filter.x=y.smudge", "filter.p.process"]:
        repo.git("config", key, trap)
        module.git("config", key, trap)
    for key in ("filter.x=y.required", "core.splitIndex", "core.untrackedCache"):
        repo.git("config", key, "true")
    repo.git("config", "core.worktree", tmp_path)

    def snapshot():
        return {path: path.is_file() and path.read_bytes() for path in repo.root.rglob("*")}

    before = snapshot()
    assert list(exhibits(take(base="main"))) == ["a.py"]
    assert not (tmp_path / "ran").exists()
    assert snapshot() == before


def test_the_users_git_settings_change_nothing_but_what_is_ignored(repo, take, monkeypatch):
    repo.commit({"é.py": SOURCE, "old.txt": SECRET + "\n\n"})
    repo.branch("work").commit({"é.py": EDITED, "old.txt": None, "new.txt": SECRET}, "Café")
    plain = take(base="main")
    home = Path.home()
    (home / "ignore").write_text("diary.txt\n")
    (home / ".gitconfig").write_text(
        "[color]\nui = always\n[diff]\nnoprefix = true\nexternal = false\ncontext = 0\n"
        "renames = false\nsuppressBlankEmpty = true\n[i18n]\nlogOutputEncoding = latin1\n"
        f"[core]\nautocrlf = true\nexcludesFile = {home}/ignore\n[log]\nshowSignature = true\n"
    )
    for key in ("GIT_EXTERNAL_DIFF", "GIT_DIR", "GIT_INDEX_FILE"):
        monkeypatch.setenv(key, "/nowhere")
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    repo.write({"diary.txt": "private\n"})
    assert take(base="main") == plain


def test_a_partial_clone_is_refused_with_the_fix_rather_than_fetched(repo, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    first = repo.commit({"a.py": SOURCE})
    repo.commit({"a.py": EDITED})
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none")
    with pytest.raises(BadInput, match="partial clone"):
        gather(Project.at(clone.root), base=first)
    clone.git("diff", first)
    assert gather(Project.at(clone.root), base=first).exhibits[0].old_text == SOURCE


def test_three_hundred_files_take_as_many_git_processes_as_one(repo, take, monkeypatch):
    repo.commit({"a.py": "a\n"})
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(a) or start(*a, **k))
    repo.write({"a.py": SOURCE * 4000})
    take(diff=True)
    for_one = len(started)
    repo.write({f"new/{n}.py": f"x = {n}\n" for n in range(300)})
    assert len(take(diff=True).exhibits) == 301
    assert len(started) == 2 * for_one


@pytest.mark.parametrize(
    ("count", "size", "cause"),
    [(2001, 2, "2,001 files"), (3, 7_000_000, "20 MB"), (1, 20_000_002, "20 MB")],
)
def test_too_much_is_refused_with_a_way_to_narrow_it(repo, take, count, size, cause):
    repo.write({f"{n}.txt": "é" * (size // 2) for n in range(count)})
    with pytest.raises(BadInput, match=f"{cause}.*Narrow it"):
        take(diff=True)


def test_unchanged_files_count_for_nothing_even_if_touched_or_not_checked_out(repo, take):
    repo.commit({f"kept/{n}.py": "x\n" for n in range(2001)} | {"away/a.py": "a\n"})
    repo.git("sparse-checkout", "set", "--sparse-index", "kept")
    for path in (repo.root / "kept").iterdir():
        os.utime(path, (1, 1))
    repo.write({"kept/7.py": "y\n"})
    assert list(exhibits(take(diff=True))) == ["kept/7.py"]


def test_large_binary_and_lock_files_do_not_count_as_text(repo, take):
    repo.commit()
    repo.branch("work").commit({"film.mov": PNG * 80_000, "z.py": "z\n"})
    repo.write({"uv.lock": "x" * 21_000_000})
    matter = take(base="main")
    assert listed(matter) == {"film.mov": "binary", "uv.lock": "lock file"}
    assert matter.exhibits[0].text == "z\n"


def test_no_change_or_none_that_can_be_read_is_nothing_to_review(repo, take):
    repo.commit({"a.py": "a\n"})
    repo.write({"a.py": "b\n"}).git("add", "a.py")
    repo.write({"a.py": "a\n"})
    with pytest.raises(NothingToReview, match="uncommitted work on main"):
        take(diff=True)
    repo.write({"uv.lock": "x\n"})
    with pytest.raises(NothingToReview, match=r"uv.lock \(lock file\)"):
        take(diff=True)


def test_a_folder_outside_git_has_no_diff(tmp_path):
    with pytest.raises(BadInput, match="not in a git repository"):
        gather(Project.at(tmp_path), diff=True)
