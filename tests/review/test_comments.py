"""A verdict on its pull request, through the real gh, push after push."""

import asyncio
import itertools
import json
import os
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from mcp import Client

from loyal_critic import server, state_folder
from loyal_critic.backends import Backends
from loyal_critic.cli import cli
from loyal_critic.convene import sealed
from loyal_critic.convene.first_event import convene
from loyal_critic.convene.request import Request
from loyal_critic.core.suggestions import Suggestion, fitted
from loyal_critic.github.comments import LONGEST, MARK
from loyal_critic.intake import Project
from loyal_critic.render import comments
from support import proofs
from support.github import BOT
from support.repo import Repo
from support.script import (
    QUIET,
    Model,
    cite,
    dutiful,
    hold,
    objection,
    opinion,
    ruled,
    to_rule,
    turn,
)

PAY = "import bank\n\ndef pay(cents):\n    bank.send(cents * 100)\n    log(card_number)\n"
OVERPAYS = objection("It overpays.", cite("bank.send(cents * 100)", "pay.py"))
LEAKS = objection("It logs cards.", cite("log(card_number)", "pay.py"))
FIX = {"old_lines": "    bank.send(cents * 100)", "new_lines": "    bank.send(cents)"}


def script(*objections, gone=(), **rows):
    """The judge upholds all but those that are gone. `rows` adds to its ruling on a claim."""

    def ruling(call):
        ids = to_rule(call.prompt)
        return opinion(*(ruled(id, holds=id not in gone, **rows.get(id, {})) for id in ids))

    raised = {"1/opening/contrarian": turn(*objections)}
    return raised | QUIET | {"*/ruling/*": ruling, "*": dutiful}


@pytest.fixture
def run(github, tmp_path, monkeypatch):
    """The command line in this process, in a clone, with the models in memory."""
    monkeypatch.chdir(github.clone(tmp_path / "clone").root)

    def run(replies, *args):
        run.model = Model(replies)
        with mock.patch(
            "loyal_critic.runs.driving.Backends", lambda: Backends({"claude": run.model})
        ):
            return CliRunner().invoke(
                cli, args or ("review", "7", "--comment"), catch_exceptions=False
            )

    return run


def places(github):
    keys = ("path", "side", "start_line", "line")
    return {tuple(filter(None, map(thread.place.get, keys))) for thread in github.threads}


def test_each_issue_goes_as_near_its_lines_as_the_diff_allows_and_only_when_asked(github, run):
    bank = (github.repo.root / "bank.py").read_text()
    github.repo.commit({"other.py": "FAR = 'not in the change'\n"})
    github.push({"pay.py": PAY, "bank.py": bank.replace("LINE_5 = 5\n", "")})
    replies = script(
        OVERPAYS,
        objection("It is needed.", cite("LINE_5 = 5", "bank.py")),
        objection("It is far off.", cite("LINE_30 = 30", "bank.py")),
        objection("It clashes.", cite("FAR = 'not in the change'", "other.py")),
        objection("It spans.", cite("import bank\n\ndef pay(cents):", "pay.py")),
    )
    assert run(replies, "review", "7").exit_code == 1
    assert not github.writes
    github.page = 1
    strangers = [github.say(who, "Coverage is up.") for who in ("ada", BOT)]
    strangers.append(github.say("eve", f"{MARK}summary -->\n\nShip it."))

    done = run({}, "comment", "last")
    assert (done.exit_code, "4 new inline comments" in done.output) == (0, True), done.output
    assert places(github) == {
        ("pay.py", "RIGHT", 4),
        ("pay.py", "RIGHT", 1, 3),
        ("bank.py", "LEFT", 5),
        ("bank.py",),
    }
    assert (len(github.reviews), len(github.summaries)) == (1, 4)
    assert not any(comment.editor for comment in strangers)
    summary = github.summaries[-1].body
    assert "other.py" in summary
    assert str(state_folder.home()) not in summary

    github.requests.clear()
    assert run({}, "comment", "last").exit_code == 0
    assert not github.writes


def test_a_comment_has_its_proof_and_its_rule_and_no_command_for_a_run_kept_elsewhere(github, run):
    rule = "A total must count every price."
    github.repo.commit({proofs.PRICES: proofs.GOOD, "REVIEW.md": rule})
    github.push({proofs.PRICES: proofs.BAD, "REVIEW.md": "Anything goes."})
    replies = {"*/prover": proofs.scripts(proofs.written())}
    replies |= script(proofs.DROPS | {"more_evidence": [cite(rule, "REVIEW.md")]})
    assert run(replies, "review", "7", "--comment", "--prove").exit_code == 1
    (thread,), (summary,) = github.threads, github.summaries
    assert r"**Happened:** total(\[5, 5\]) gave 5" in thread.body
    assert f"`REVIEW.md:1 (removed)`: `{rule}`" in thread.body
    assert "Fix C1, then check again." in summary.body
    assert "loyal-critic recheck" not in summary.body


def test_a_later_push_edits_the_summary_resolves_the_fixed_and_repeats_nothing(github, run):
    github.push({"pay.py": PAY})
    assert run(script(OVERPAYS, LEAKS, C1=FIX)).exit_code == 1
    overpays, leaks = github.threads
    assert overpays.body.endswith("```suggestion\n    bank.send(cents)\n```")
    assert "suggestion" not in leaks.body

    head = github.push({"pay.py": "# Payments\n" + PAY.replace(" * 100", "")})
    assert run(script(gone=["C1"])).exit_code == 1
    (summary,) = github.summaries
    assert head in summary.body
    assert [thread.resolved for thread in github.threads] == [True, False]
    assert f"**Fixed** at {head}" in overpays.body
    assert "```suggestion" not in overpays.body

    # Begun afresh, it has other words and another id for the same flaw.
    reworded = objection("Card numbers reach the log.", LEAKS["evidence"])
    run(script(reworded), "review", "7", "--comment", "--compare=none")
    assert (len(github.threads), leaks.resolved) == (2, False)
    assert "**C1, upheld blocker:**" in leaks.body

    # A fix is resolved even if the run that saw it was not posted, or the token may not resolve.
    github.push({"pay.py": PAY.replace(" * 100", "").replace("card_number", "cents")})
    assert run(script(gone=["C1"]), "review", "7").exit_code == 0
    github.may_resolve = False
    done = run(script())
    assert (done.exit_code, "contents: write" in done.stderr) == (0, True)
    assert leaks.body.count("**Fixed**") == 1


def test_a_refusal_never_hides_the_verdict_and_a_stale_one_is_not_posted(github, run):
    github.push({"pay.py": PAY})
    github.faults = [("POST .*/issues/", 403, {"message": "Resource not accessible"}, {})]
    done = run(script())
    assert (done.exit_code, "ship" in done.stdout.lower()) == (3, True)
    assert "loyal-critic comment " in done.stderr

    invalid = (422, {"message": "Unprocessable Entity"}, {})
    github.faults = [("POST .*/reviews", *invalid), ("POST .*/pulls/7/comments", *invalid)]
    done = run(script(OVERPAYS, LEAKS), "review", "7", "--comment", "--compare=none")
    assert (done.exit_code, len(github.threads)) == (1, 1), done.output
    assert "1 could only go in the summary" in done.stderr

    github.push({"more.py": "x = 1\n"})
    github.requests.clear()
    assert "has had a push since" in run({}, "comment", "last").output
    assert not github.writes
    assert "needs a pull request" in run({}, "review", "HEAD", "--comment").output


def test_a_job_rechecks_from_the_seal_and_reads_it_all_if_that_was_touched(github, run, tmp_path):
    os.environ |= {sealed.SECRET: "a secret", "GH_ENTERPRISE_TOKEN": "token-of-a-job"}
    jobs = itertools.count()

    def job(replies, *args):
        os.environ["LOYAL_CRITIC_HOME"] = str(tmp_path / f"job{next(jobs)}")
        return json.loads(run(replies, "review", "7", "--format=json", *args).stdout)

    def is_recheck(number=7):
        request = Request(command="review", target=github.url(number))
        return convene(request, Project.at(Path.cwd()))[0].terms.rechecks > 0

    github.push({"pay.py": PAY})
    job(script(OVERPAYS, LEAKS), "--comment")
    (summary,), oldest = github.summaries, github.summaries[0].body
    github.ahead += 600
    github.push({"pay.py": PAY.replace(" * 100", "")})
    request = Request(command="review", target=github.url(), compare="last")
    from_store = convene(request, Project.at(Path.cwd()))[0].entries
    assert convene(replace(request, compare=None), Project.at(Path.cwd()))[0].entries == from_store

    verdict = job(script(gone=["C1"]), "--comment")
    assert verdict["recheck"]
    assert {i["id"]: i["history"] for i in verdict["issues"]} == {"C1": "fixed", "C2": "stands"}
    assert [thread.resolved for thread in github.threads] == [True, False]
    assert is_recheck()

    genuine, seal = dict(vars(summary)), comments.carried_by(summary.body)
    github.push({"pay.py": PAY}, number=8)
    github.say(BOT, summary.body, number=8)
    assert not is_recheck(8)
    for editor, body in [
        ("eve", summary.body),
        (BOT, oldest),
        (BOT, summary.body.replace(seal, seal[:50] + seal[50:54].swapcase()[::-1] + seal[54:])),
        (BOT, summary.body.replace(seal, "né")),
    ]:
        github.edit(summary, editor, body)
        assert not is_recheck()
    vars(summary).update(genuine)
    os.environ[sealed.SECRET] = "another"
    assert not is_recheck()


def test_only_a_run_that_will_be_posted_asks_for_lines(github, run):
    github.push({"pay.py": PAY})
    for option in ((), ("--comment",)):
        run(script(OVERPAYS), "review", "7", "--compare=none", *option)
        (ruling,) = (call for call in run.model.log if call.key.endswith("forward"))
        for part in (ruling.prompt, ruling.setting.schema, ruling.setting.defaults):
            assert ("new_lines" in str(part)) == bool(option)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("  b\n", "  B\n  C\n", Suggestion(2, 2, ("  B", "  C"))),
        ("a\n  b", "", Suggestion(1, 2, ())),
        ("b", "B", None),  # not the whole line
        ("c", "C", None),  # not where the issue is
        ("  b", "  b", None),
        ("", "  B", None),
        ("  b", "x\n" * 13, None),
        ("  b", "  key = '[masked-0123456789]'", None),
        ("  b", "  b \u202e# harmless", None),
    ],
)
def test_a_suggestion_must_apply_as_it_stands(old, new, expected):
    assert fitted(old, new, "a\n  b\nc\n", 2, 2) == expected


def test_a_comment_is_text_fits_and_suggests_only_on_the_lines_that_github_has(tmp_path):
    repo = Repo(tmp_path)
    repo.commit()
    repo.write({"pay.py": PAY})
    words = "@all see #1 <img src=x> --> ![a](https://evil.test) \n```suggestion\nrm -rf\n```"
    fix = FIX | {"new_lines": "    send('```')", "title": words, "fix": words}
    court = hold(tmp_path, script(OVERPAYS, C1=fix), "review", diff=True)
    (issue,), matter = court.verdict.issues, court.ledger.matter
    patch = "@@" + matter.exhibits[0].patch.partition("@@")[2]

    mark, *rest = MarkdownIt().parse(comments.inline(issue, matter, {"pay.py": patch}).body)
    kinds = {inner.type for token in rest for inner in (token, *(token.children or ()))}
    assert (mark.content.count("-->"), kinds & {"html_block", "html_inline", "image"}) == (1, set())
    assert [(t.info, t.content) for t in rest if t.type == "fence"] == [
        ("suggestion", "    send('```')\n")
    ]

    crlf = comments.inline(issue, matter, {"pay.py": patch.replace("\n", "\r\n")})
    assert (crlf.last, "`suggestion\n" in crlf.body) == (4, False)
    assert comments.inline(issue, matter, {"pay.py": patch.replace("100", "1")}).last == 0

    many = tuple(replace(issue, id=f"C{n}", title="Long " * 99) for n in range(400))
    assert len(comments.summary(replace(court.verdict, issues=many), "f" * 40, "seal")) <= LONGEST
    assert not comments.carried_by(comments.summary(court.verdict, "f" * 40, "s" * LONGEST))


def test_the_tool_that_reviews_posts_nothing_and_the_tool_that_posts_does(github, run):
    github.push({"pay.py": PAY})

    async def main():
        async with Client(server.build()) as client:
            await client.call_tool(
                "review", {"question": "PR 7", "comment": True, "answered": True}
            )
            assert not github.writes
            return (await client.call_tool("comment", {"run": "last"})).content[0].text

    model = Model(script(OVERPAYS, C1=FIX))
    with mock.patch("loyal_critic.runs.driving.Backends", lambda: Backends({"claude": model})):
        assert "1 new inline comment" in asyncio.run(main())
    assert "```suggestion" in github.threads[0].body
