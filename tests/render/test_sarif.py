import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loyal_critic.core import places
from loyal_critic.core.calls import CallFailed
from loyal_critic.core.evidence import Evidence
from loyal_critic.core.verdict import NoRun
from loyal_critic.intake import Project, gather
from loyal_critic.render import sarif
from support.repo import Repo
from support.review import objecting, place, review, valid_sarif
from support.script import (
    QUIET,
    cite,
    cli,
    dutiful,
    hold,
    objection,
    opinion,
    ruled,
    score,
    scripted,
    to_rule,
    turn,
)

FILLER = "".join(f"step_{n}()\n" for n in range(20))
GUARD = "    check_owner(user)\n"
PAY = f"def pay(user, cents):\n{GUARD}    send(cents * 100)\n"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"pay.py": FILLER + PAY, "other.py": "x = 1\nlimit = 5\n"})
    return repo


def results(repo, *objections, **request):
    court = review(repo.root, objecting(*objections), diff=True, compare="none", **request)
    return valid_sarif(sarif.render(court.verdict))["results"]


def at(quote, path="pay.py", line=1, claim="It overpays."):
    return objection(claim, cite(quote, path, line))


def test_a_blocker_is_an_error_on_the_line_where_its_quote_stands(repo):
    repo.write({"pay.py": FILLER + PAY + "log(cents)\n"})
    (result,) = results(repo, at("check_owner(user) send(cents * 100)", line=3))
    region = result["locations"][0]["physicalLocation"]["region"]
    assert (result["level"], region) == ("error", {"startLine": 22, "endLine": 23})
    assert "Fix: Fall back to Postgres" in result["message"]["text"]


def test_a_fingerprint_outlasts_line_shifts_rewording_and_a_shorter_quote(repo):
    repo.write({"pay.py": FILLER + PAY + "log()\n"})
    (first,) = results(repo, at("send(cents * 100)"))
    repo.write({"pay.py": "import os\n\n" + FILLER + PAY.replace("    ", "\t")})
    moved, other = results(repo, at("cents * 100", claim="Units differ."), at("check_owner"))
    assert (place(first), place(moved)) == (("pay.py", 23), ("pay.py", 25))
    assert first["partialFingerprints"] == moved["partialFingerprints"]
    assert first["partialFingerprints"] != other["partialFingerprints"]


def test_issues_on_one_line_or_on_twin_lines_have_fingerprints_of_their_own(repo):
    repo.write({"pay.py": "retry()\nretry()\n"})
    cited = [at("retry()", line=line, claim=f"Flaw {n}.") for n, line in enumerate((1, 1, 2))]
    prints = [r["partialFingerprints"][sarif.FINGERPRINT] for r in results(repo, *cited)]
    assert len(set(prints)) == 3
    assert results(repo, cited[2])[0]["partialFingerprints"][sarif.FINGERPRINT] == prints[2]


def test_a_removed_line_is_shown_where_it_was_taken_from_in_the_renamed_file(repo):
    repo.git("mv", "pay.py", "billing.py")
    repo.write({"billing.py": "import os\nimport re\n" + FILLER + PAY.replace(GUARD, "")})
    (result,) = results(repo, at("check_owner(user)"))
    assert place(result) == ("billing.py", 24)
    assert "pay.py:22 (removed): “check_owner(user)”" in result["message"]["text"]


def test_a_line_of_a_deleted_file_points_at_the_file(repo):
    repo.write({"pay.py": None})
    assert place(*results(repo, at("check_owner(user)"))) == ("pay.py", None)


@settings(max_examples=15)
@given(st.lists(st.sampled_from(["keep"] * 6 + ["drop", "add"]), min_size=2, max_size=40))
def test_every_old_line_maps_to_itself_or_to_its_gap(edits):
    old = [f"old {n}" for n in range(len(edits))]
    new = ["top"]
    for line, edit in zip(old, edits, strict=True):
        new += {"keep": [line], "drop": [], "add": [line, f"after {line}"]}[edit]
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(folder)
        repo.commit({"f": "\n".join(old) + "\n"})
        matter = gather(Project.at(repo.write({"f": "\n".join(new) + "\n"}).root), diff=True)
    for number, line in enumerate(old, 1):
        found = places.locate(Evidence("verified", "f", number, removed=True), matter).line
        below = min((new.index(x) + 1 for x in old[number - 1 :] if x in new), default=len(new))
        above = max((new.index(x) + 1 for x in old[:number] if x in new), default=1)
        assert above <= found <= below, line


def test_a_path_becomes_a_uri_relative_to_the_project(repo):
    repo.write({"données/é #1:a.py": "total = 0\n"})
    (result,) = results(repo, at("total = 0", "données/é #1:a.py"))
    assert place(result) == ("donn%C3%A9es/%C3%A9%20%231%3Aa.py", 1)


def test_a_cited_file_may_be_unchanged_or_outside_the_project(repo, tmp_path):
    (plan := tmp_path / "my plan.md").write_text("We pay twice.\n")
    repo.write({"pay.py": PAY})
    cited = at("limit = 5", "other.py"), at("pay twice", str(plan), claim="Twice.")
    found = results(repo, *cited, files=(str(plan),))
    assert list(map(place, found)) == [("other.py", 2), (Path(plan).resolve().as_uri(), 1)]


def test_an_issue_that_cites_no_file_stands_on_a_judged_file_with_no_line(repo):
    repo.write({"other.py": None, "pay.py": PAY})
    cited = at("by Friday", "brief"), objection("Nobody is on call.", None)
    found = results(repo, *cited, brief="It must land by Friday.")
    assert list(map(place, found)) == [("pay.py", None)] * 2
    assert "brief:1: “by Friday”" in found[0]["message"]["text"]
    assert found[1]["level"] == "error"


def test_a_passage_from_a_chat_is_not_passed_off_as_a_file(tmp_path):
    script = objecting(at("pay twice", "the plan"))
    court = review(tmp_path, script, passages={"the plan": "We pay twice."})
    (result,) = valid_sarif(sarif.render(court.verdict))["results"]
    assert "locations" not in result


def test_a_trade_off_is_suppressed_and_a_dismissed_objection_is_left_out(tmp_path):
    words = "We accept the sign-outs."
    accepted = ruled("C1", "major", taken_knowingly=True, user_words=words)
    ruling = opinion(accepted, ruled("C2", holds=False))
    script = objecting(objection(), objection("Keys clash.")) | {"*/ruling/*": ruling}
    (result,) = valid_sarif(sarif.render(review(tmp_path, script, brief=words).verdict))["results"]
    assert (result["level"], len(result["suppressions"])) == ("note", 1)


def test_only_objections_to_the_winner_of_a_choice_are_results(tmp_path):
    scores = [score("move", 3, "plan"), score("stay", 1, "plan")]
    script = {
        "*/opening/judge": opinion(scores=scores),
        "1/opening/red-team": turn(objection(option="move"), objection(option="stay")),
        "*/opening/*": turn(),
        "*/defence/*": dutiful,
        "*/ruling/*": lambda call: opinion(*map(ruled, to_rule(call.prompt)), scores=scores),
    }
    verdict = hold(tmp_path, script, options=("Move", "Stay")).verdict
    assert [r["properties"]["id"] for r in valid_sarif(sarif.render(verdict))["results"]] == ["C1"]


def test_a_models_words_make_no_link_and_no_placeholder(tmp_path):
    ruling = opinion(ruled(title="See [this](https://example.com) {0} \x1b[2J"))
    court = review(tmp_path, objecting(objection()) | {"*/ruling/*": ruling})
    message = valid_sarif(sarif.render(court.verdict))["results"][0]["message"]
    assert message["text"].startswith("See \\[this\\](https://example.com) {{0}} \ufffd")
    assert message["markdown"].startswith("See \\[this\\](`https://example.com`)")


def test_a_failure_is_an_unsuccessful_execution_with_no_list_of_results(tmp_path):
    failed = review(tmp_path, objecting(objection()) | {"*/ruling/*": CallFailed("auth", "No key")})
    for verdict in (failed.verdict, NoRun(status="incomplete", reason="No key.")):
        run = valid_sarif(sarif.render(verdict))
        (invocation,) = run["invocations"]
        assert not invocation["executionSuccessful"]
        assert "No key" in invocation["toolExecutionNotifications"][0]["message"]["text"]
        assert "results" not in run


def test_sound_work_and_no_work_are_clean_results(repo, tmp_path):
    for change in ({}, {"pay.py": PAY}):
        options = ("--format", "sarif", *scripted(tmp_path, QUIET))
        done = cli("review", *options, cwd=repo.write(change).root)
        run = valid_sarif(json.loads(done.stdout))
        assert (done.returncode, run["results"]) == (0, [])
        assert run["invocations"][0]["executionSuccessful"]
