import json
import os
import re
import shutil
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


def take_with(repo, take, files):
    repo.write(files)
    return take(diff=True)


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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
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


def test_lock_files_generated_files_and_media_are_listed(repo, take):
    repo.commit({"logo.png": PNG, "old.jpg": PNG})
    repo.write({"a.py": "a\n", "uv.lock": "l\n", "app.min.js": "m\n", "logo.png": PNG * 2})
    repo.write({"old.jpg": None, "__pycache__/a.pyc": PNG, "text.png": "evil()\n"})
    matter = take(diff=True)
    assert listed(matter) == {
        "__pycache__/a.pyc": "generated",
        "app.min.js": "generated",
        "logo.png": "media",
        "old.jpg": "media",
        "uv.lock": "lock file",
    }
    assert list(exhibits(matter)) == ["a.py", "text.png"]


def test_what_cannot_be_read_stops_the_run_until_it_is_excluded(repo, take):
    moved, dirty = Repo(repo.root / "moved"), Repo(repo.root / "dirty")
    moved.commit({"m.py": "1\n"})
    dirty.commit({"m.py": "1\n"})
    repo.commit({"pipe": "x\n", ".gitattributes": "vault filter=git-crypt\n", "vault": b"\0GIT"})
    moved.commit({"m.py": "2\n"})
    dirty.write({"m.py": "2\n"})
    Repo(repo.root / "nested").commit({"n.py": "n\n"})
    repo.write({"a.py": "a\n", "lib.jar": PNG, "run.png": b"\x7fELF" + PNG, "vault": SECRET})
    repo.write({"pipe": None, "__pycache__/a.pyc": PNG}).git("add", "__pycache__")
    os.mkfifo(repo.root / "pipe")
    with pytest.raises(BadInput, match="`exclude`") as refusal:
        take(diff=True)
    unread = [
        "__pycache__/a.pyc",
        "dirty",
        "lib.jar",
        "moved",
        "nested",
        "pipe",
        "run.png",
        "vault",
    ]
    assert re.findall(r"(\S+) \(", str(refusal.value)) == unread
    patterns = ("*.pyc", "dirty/", "./lib.jar", "moved", "nested/", "pipe", "*.png", "/vault")
    matter = take(diff=True, exclusions=lambda _: patterns)
    assert listed(matter) == dict.fromkeys(unread, "excluded")
    assert "hunter2" not in repr(matter)


def test_a_binary_file_may_be_moved_or_deleted_since_that_can_be_shown(repo, take):
    repo.commit({"a.jar": PNG, "b.jar": PNG * 2})
    found = exhibits(take_with(repo, take, {"a.jar": None, "lib/a.jar": PNG, "b.jar": None}))
    assert found["lib/a.jar"].old_name == "a.jar" and "deleted file" in found["b.jar"].patch


def test_a_link_is_shown_as_its_path_and_never_followed(repo, take):
    repo.commit({".env": SECRET})
    (repo.root / "uv.lock").symlink_to(".env")
    (link,) = take(diff=True).exhibits
    assert link.text == ".env" and "symbolic link" in link.patch


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        (b"#!/bin/sh\nls\n", b"#!/bin/sh\r\nls\r\n", "and now with CRLF line ends"),
        (b"#!/bin/sh\nls\n", b"\xef\xbb\xbf#!/bin/sh\nls\n", "and now with a byte order mark"),
        (b"a\nb\nc\n", b"a\nb\r\nc\n", "\n-b\n+b‹0d›\n"),
        (b"# a b\n", b"# a\rb\n", "+# a‹0d›b"),
        (b"c = '\xa3'\n", b"c = '\xa5'\n", "-c = '‹a3›'\n+c = '‹a5›'\n"),
        ("‹a3›\n".encode(), b"\xa3\n", "\n+‹a3›\n"),
    ],
)
def test_a_change_of_bytes_that_look_alike_is_shown(repo, take, before, after, shown):
    repo.commit({"run": before})
    assert shown in take_with(repo, take, {"run": after}).exhibits[0].patch


@pytest.mark.parametrize("attributes", ["", "* text eol=crlf\n"])
def test_line_ends_that_git_converts_are_no_change(repo, take, attributes):
    repo.commit({"a.py": SOURCE, "b.py": "b\n", ".gitattributes": attributes})
    repo.git("config", "core.autocrlf", str(not attributes))
    repo.write({"a.py": EDITED.replace("\n", "\r\n"), "b.py": "b\r\n"})
    (change,) = take(diff=True).exhibits
    assert change.patch.startswith("diff --git a/a.py") and change.text == EDITED


def test_secret_files_are_shown_masked_and_a_new_value_is_a_change(repo, take):
    repo.commit({".env": SECRET, "prod.tfvars": "protect = true\n", "org.key/A.java": "a();\n"})
    repo.write({".env": SECRET.replace("hunter2-7", "hunter2-x"), "org.key/A.java": "b();\n"})
    matter = take_with(repo, take, {"prod.tfvars": "protect = false\n"})
    patches = {exhibit.name: exhibit.patch for exhibit in matter.exhibits}
    assert re.search(r"^-TOKEN_7=(.*)\n\+TOKEN_7=(?!\1)", patches[".env"], re.M)
    assert "+b();" in patches["org.key/A.java"] and "+protect = false" in patches["prod.tfvars"]
    assert "hunter2" not in repr(matter)


def test_a_folder_that_became_a_link_is_not_followed(repo, take, tmp_path):
    repo.commit({"conf/a.txt": "ours\n"})
    (repo.root / "conf").rename(tmp_path / "outside")
    (tmp_path / "outside/a.txt").write_text("hunter2\n")
    (repo.root / "conf").symlink_to(tmp_path / "outside")
    matter = take(diff=True)
    assert "hunter2" not in repr(matter) and "symbolic link" in exhibits(matter)["conf"].patch


@pytest.mark.parametrize("left", [None, "EMPTY=1\n"])
def test_a_secret_stays_masked_under_a_new_name(repo, take, left):
    repo.commit({".env": SECRET})
    repo.write({".env": left, "notes.txt": SECRET + "MORE=1\n", "a.py": "a\n"})
    matter = take(diff=True)
    assert "TOKEN_3=" in exhibits(matter)["notes.txt"].text
    assert "hunter2" not in repr(matter)


def test_a_secret_is_masked_by_whatever_route_it_comes(repo, take):
    token = "ghp_" + "R7kq2Zx9Lm4Vb8Nc1Tw6Yh3Jd5Fs0Pa2Ge7U"
    said = f"Use {token} for now.\n"
    repo.commit({"a.py": f"KEY = '{token}'\n" + " x\n" * 9})
    repo.branch("work").commit({"a.py": f"KEY = '{token}'\n" + " x\n" * 8, "p.md": said}, said)
    repo.write({"all.patch": repo.git("format-patch", "-1", "--stdout"), ".env copy": SECRET})
    request = {"question": said, "brief": said, "passages": {"note": said}}
    matter = take(base="main", files=["p.md", "all.patch"], **request)
    assert token[4:20] not in repr(matter) and "hunter2" not in repr(matter)
    assert matter.intent.count("for now.") == 2 and len(matter.exhibits) == 8


def test_a_file_behind_a_filter_is_read_only_as_git_stored_it(repo, take):
    repo.git("config", "filter.scrub.clean", "grep -v private")
    repo.commit({".gitattributes": "*.nb filter=scrub\n", "a.nb": "one\nprivate\n"})
    assert list(exhibits(take_with(repo, take, {"b.py": "b\n"}))) == ["b.py"]
    for name in ("a.nb", "new.nb"):
        with pytest.raises(BadInput, match=f"{name} .behind a git filter; after `git add`"):
            take_with(repo, take, {name: "two\nprivate\n"})
    repo.git("add", "-A")
    matter = take(diff=True)
    assert exhibits(matter)["a.nb"].text == "two\n" and "private" not in repr(matter)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_a_file_in_lfs_is_never_sent_and_passes_only_unchanged_or_as_media(repo, take):
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.commit({".gitattributes": "big.* filter=lfs -text\n", "big.csv": "row\n", "big.png": PNG})
    os.utime(repo.root / "big.csv", (1, 1))
    matter = take_with(repo, take, {"big.png": PNG * 2, "a.py": "a\n"})
    assert (list(exhibits(matter)), listed(matter)) == (["a.py"], {"big.png": "media"})
    repo.write({"big.csv": "rows\n"})
    for step in ("status", "add -A"):
        repo.git(*step.split())
        with pytest.raises(BadInput, match=r": big\.csv \(kept in Git LFS, and not media\)\."):
            take(diff=True)
    with pytest.raises(BadInput, match="Git LFS"):
        take(passages={"patch": repo.git("diff", "--cached")})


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


@pytest.mark.parametrize("change", [{"pay.csv": "1\n"}, {"pay.csv": None, "moved.txt": SECRET}])
def test_a_denied_file_is_neither_sent_nor_passed_unless_it_is_deleted(repo, take, change):
    settings = json.dumps({"permissions": {"deny": ["Read(pay.csv)"]}})
    repo.commit({".claude/settings.json": settings, "pay.csv": SECRET})
    with pytest.raises(BadInput, match="deny rule"):
        take_with(repo, take, change)
    repo.git("clean", "-f")
    (repo.root / "pay.csv").unlink(missing_ok=True)
    matter = take(diff=True)
    assert "deleted file" in matter.exhibits[0].patch and "TOKEN" not in repr(matter)


def test_a_subfolders_deny_rule_reaches_the_seats_though_it_is_spelled_as_a_built_in_one(repo):
    denying = json.dumps({"permissions": {"deny": ["Read(//**/.env.*)"]}})
    repo.commit({"sub/.claude/settings.json": denying, ".env.example": "HOST=db.internal\n"})
    assert Project.at(repo.root).read(".env.example")
    assert Project.at(repo.root, Project.at(repo.root / "sub").denied).read(".env.example") is None


def test_a_deny_rule_holds_though_it_is_spelled_as_a_built_in_one(repo, take):
    repo.commit(
        {".claude/settings.json": json.dumps({"permissions": {"deny": ["Read(//**/.env)"]}})}
    )
    repo.write({".env": "HOST=db.internal\n"})
    with pytest.raises(BadInput, match="deny rule"):
        take(diff=True)


def test_nothing_that_the_repository_configures_runs_and_nothing_is_written(repo, take, tmp_path):
    trap = tmp_path / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    trap.chmod(0o755)
    module = Repo(repo.root / "module")
    module.commit({"m.py": "1\n"})
    attributes = "a.py diff=x\nb.py filter=p\nc.py filter=x=y\n"
    repo.commit({".gitattributes": attributes, "a.py": "a\n", "b.py": "b\n", "c.py": "c\n"})
    repo.git("update-index", "--split-index")
    repo.write({"a.py": "A\n", "b.py": "b\n", "c.py": "c\n", "module/m.py": "1\n"})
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
    assert listed(matter) == {"film.mov": "media", "uv.lock": "lock file"}
    assert matter.exhibits[0].text == "z\n"


def test_nothing_to_review_is_said_only_if_nothing_differs(repo, take):
    repo.commit({"a.py": "a\n"})
    with pytest.raises(NothingToReview, match="uncommitted work on main") as nothing:
        take(diff=True)
    assert nothing.value.status == "nothing_to_review"
    with pytest.raises(NothingToReview, match=r"^No review .* uv.lock \(lock file\)") as nothing:
        take_with(repo, take, {"uv.lock": "x\n"})
    assert nothing.value.status == "only_listed"


def test_a_folder_outside_git_has_no_diff(tmp_path):
    with pytest.raises(BadInput, match="not in a git repository"):
        gather(Project.at(tmp_path), diff=True)
