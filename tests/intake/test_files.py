import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loyal_critic import claude_home
from loyal_critic.core.errors import BadInput
from loyal_critic.core.value import to_json
from loyal_critic.intake import Project, gather
from loyal_critic.intake.secrets import deny_rules
from loyal_critic.intake.text import decode

PLAN = "# Café plan\n\nWe’ll move the sessions to Redis – it costs €40 a month.\n"


def deny(file, *rules):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"permissions": {"deny": list(rules)}}))


@pytest.mark.parametrize("question", ['--write C:\\new\\table "$(x)" \r\n', "why? " * 20_000])
def test_a_question_arrives_byte_for_byte(take, question):
    matter = take(question=question, brief=question)
    assert (matter.question, matter.brief) == (question, question)
    assert (matter.exhibits, matter.identity) == ((), "")


def test_undecodable_arguments_still_encode(take):
    matter = take(question="caf\udce9", brief="\ud800", passages={"\udce9": "a\udce9"})
    assert to_json(matter) and matter.question == "caf\ufffd"
    assert take(question="caf\udcc3\udca9").question == "café"  # UTF-8 in an ASCII locale


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end):
    assert decode(PLAN.replace("\n", line_end).encode(encoding)) == PLAN


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Мы переносим сессии в Redis, потому что база данных не справляется.\n", "cp1251"),
        ("セッションをRedisに移行します。データベースの負荷が高すぎるためです。\n", "cp932"),
        ("我们计划把会话迁移到缓存，因为数据库的负载太高了。\n", "gb18030"),
        ("Die Größe der Datenbank wächst täglich, dafür müssen wir zahlen.\n", "cp1252"),
    ],
)
def test_an_older_encoding_is_never_guessed_and_never_hides_a_change(repo, text, encoding):
    (repo.root / "old.txt").write_bytes(b"limit = 10\n" + text.encode(encoding))
    with pytest.raises(BadInput, match=r"old\.txt .* older encoding\. Save it as UTF-8"):
        gather(Project.at(repo.root), files=["old.txt"])
    assert "+limit = 10" in gather(Project.at(repo.root), diff=True).exhibits[-1].patch


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_valid_utf8_is_never_misread(text):
    assert decode(text.encode()) == text


def test_a_stray_zero_byte_does_not_make_a_plan_binary():
    assert decode(PLAN.replace("Redis", "Redis\0").encode()) == PLAN.replace("Redis", "Redis␀")


def test_files_are_named_from_the_root_once_and_identify_the_run(repo):
    project = Project.at(repo.write({"docs/plan.md": PLAN, "a.md": "a"}).root / "docs")
    matter = gather(project, files=["plan.md", "../a.md", str(repo.root / "docs/plan.md")])
    assert [(e.name, e.kind) for e in matter.exhibits] == [
        ("docs/plan.md", "file"),
        ("a.md", "file"),
    ]
    assert matter.identity == gather(project, files=["../a.md", "./plan.md"]).identity
    assert matter.identity != gather(project, files=["plan.md"]).identity


def test_exhibit_names_are_unique_and_leave_room_for_the_question_and_brief(repo, take):
    repo.write({"question": "q", "plan": "p"})
    matter = take(files=["question", "plan"], passages={"brief": "b", "plan": "c", "plan (2)": "d"})
    names = [exhibit.name for exhibit in matter.exhibits]
    assert names == ["question (2)", "plan", "brief (2)", "plan (3)", "plan (2)"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nope.md", "No such file"),
        ("docs", "is a folder"),
        ("a.png", "is not a sound PNG"),
        ("a.pdf", "is a damaged PDF"),
        ("docs/empty.md", "is empty"),
        (".env", "secret"),
        ("alias.md", "secret"),
        (".git/config", "secret"),
        ("pipe", "not an ordinary file"),
        ("loop", "Cannot read"),
        ("x" * 5000, "Cannot read"),
        ("a\0b", "not a file's name"),
        ("\ud800", "not a file's name"),
        ("-", "nothing is piped in"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_file_that_cannot_be_judged_is_refused_and_cannot_be_cited(repo, take, name, cause):
    repo.write({"a.png": b"\x89PNG\0\0\xff\1", "docs/empty.md": "\ufeff \n", ".env": "A=1"})
    repo.write({"a.pdf": b"%PDF-1.4\n\0"})
    (repo.root / "alias.md").symlink_to(".env")
    (repo.root / "loop").symlink_to("loop")
    os.mkfifo(repo.root / "pipe")
    with pytest.raises(BadInput, match=cause):
        take(files=[name])
    project = Project.at(repo.root)
    assert not (project.read(name) or "").strip()
    assert project.name(name).encode()


def test_only_the_command_line_may_name_a_file_outside_the_project(repo, take, tmp_path):
    outside = tmp_path / "plan.md"
    outside.write_text(PLAN)
    (repo.root / "link.md").symlink_to(outside)
    assert take(files=["../plan.md"]).exhibits[0].name == str(outside)
    for path in ("../plan.md", str(outside), "link.md"):
        assert Project.at(repo.root).read(path) is None
        with pytest.raises(BadInput, match="outside the project"):
            take(files=[path], confined=True)


def test_a_tool_may_name_a_plan_that_plan_mode_wrote_but_nothing_beside_it(take):
    home = Path(os.environ["CLAUDE_CONFIG_DIR"])
    (home / "plans").mkdir(parents=True)
    (home / "plans/p.md").write_text(PLAN)
    (home / "history.jsonl").write_text("{}")
    assert take(files=[str(home / "plans/p.md")], confined=True).exhibits[0].text == PLAN
    with pytest.raises(BadInput, match="outside the project"):
        take(files=[str(home / "plans/../history.jsonl")], confined=True)


def test_a_path_may_be_absolute_or_untidy_or_reach_the_root_by_a_link(repo, tmp_path):
    (tmp_path / "alias").symlink_to(repo.write({"src/a.py": "a\r\n"}).root)
    project = Project.at(tmp_path / "alias/src")
    for path in ("./src//a.py", f"{repo.root}/src/../src/a.py", f"{tmp_path}/alias/src/a.py"):
        assert (project.name(path), project.read(path)) == ("src/a.py", "a\n")


def test_secrets_are_withheld_and_source_about_secrets_is_not(repo):
    project = Project.at(repo.root)
    secret = ".env .ENV api/.env.local prod.env tls/a.key id_rsa .aws/credentials .git/HEAD .npmrc"
    source = "secrets.py credentials.ts credentials/tls.go env.py .env.example .github/ci.yml key.c"
    assert [name for name in secret.split() if not project.withholds(name)] == []
    assert [name for name in source.split() if project.withholds(name)] == []


def test_claude_codes_deny_rules_hold_from_every_scope(tmp_path, monkeypatch):
    root = Path.home().resolve() / "my [new] (app)"
    monkeypatch.setattr(deny_rules, "MANAGED", tmp_path)
    deny(tmp_path / "managed-settings.json", "Read(//**/managed.txt)")
    deny(tmp_path / "managed-settings.d/10.json", "Read(*.csv)")
    deny(claude_home.folder() / "settings.json", "Read(~/*/home.txt)", "Edit(a.py)", "Bash(ls)")
    deny(root / ".claude/settings.json", "Read(./private/**)", "Read(/top.txt)")
    deny(root / ".claude/settings.local.json", "Read(docs/pay.md)")
    project = Project.at(root)
    denied = "managed.txt deep/x.csv home.txt private/a/b top.txt docs/pay.md"
    assert [name for name in denied.split() if not project.withholds(name)] == []
    assert not any(map(project.withholds, ["a.py", "deep/top.txt", "docs/plan.md"]))
    assert all(rule.startswith("//") and "(" not in rule for rule in project.denied)


def test_settings_that_cannot_be_read_stop_the_run_since_they_may_deny_something(repo):
    repo.write({".claude/settings.json": '{\n"permissions": {"deny": ["Read(x)",]}}'})
    with pytest.raises(BadInput, match=r"settings\.json:2: "):
        Project.at(repo.root)


def test_importing_intake_loads_no_heavy_library():
    code = "import sys, loyal_critic.intake; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"unidiff", "pathspec", "yaml", "email"} & set(loaded)
