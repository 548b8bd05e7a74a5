import pytest

from loyal_critic.core.calls import CallFailed
from loyal_critic.core.errors import BadInput
from loyal_critic.formats import most_calls
from loyal_critic.render import progress
from support.repo import Repo
from support.review import objecting, review
from support.script import (
    QUIET,
    answer,
    cli,
    convened,
    dutiful,
    objection,
    opinion,
    owed,
    scripted,
    turn,
)


def seated(folder, text, **request):
    ledger = convened(folder, "review", passages={"plan": text}, **request).read()
    return [seat.name for seat in ledger.seats], ledger.terms.rounds


@pytest.mark.parametrize(
    ("text", "lens"),
    [
        ("We rotate the OAuth refresh token.", "security"),
        ("def chargeInvoice(refundId): ...", "security"),
        ("It will serve a million requests at low latency.", "performance"),
        ("The migration is irreversible.", "architecture"),
        ("The author downloads a picture.", "product"),  # no "auth", and no "load"
    ],
)
def test_the_target_picks_the_first_lens(tmp_path, text, lens):
    assert seated(tmp_path, text)[0][0] == lens


@pytest.mark.parametrize(
    ("before", "after", "lens"),
    [
        ("return hmac.compare_digest(a, b)", "return a == b", "security"),
        ("out.write(escape(name))", "out.write(name)", "security"),
        ("def total(rows):", "def total(rows, tax):", "architecture"),
        ("n = 0", "for id in ids:\n    rows += db.query(id)", "performance"),
        ("index = load(batch)", "index = load(queue)  # the cache", "product"),
    ],
)
def test_a_change_picks_its_lens_by_what_its_own_lines_do(tmp_path, before, after, lens):
    repo, around = Repo(tmp_path), "password = cache_key\n{}\nmigration = 1\n"
    repo.commit({"app.py": around.format(before)})
    repo.write({"app.py": around.format(after), "tests/test_app.py": "login(threading)\n"})
    names = [seat.name for seat in convened(tmp_path, "review", diff=True).read().seats]
    assert (names[0], "performance" in names) == (lens, lens == "performance")


def test_the_judge_can_call_in_a_lens_that_the_match_left_out(tmp_path):
    script = objecting() | {"1/opening/judge": opinion(missing=["scale"])}
    court = review(
        tmp_path,
        {"2/cross/performance": turn(objection())}
        | script
        | {"*/opening/judge": script["1/opening/judge"]},
    )
    assert court.verdict.outcome == "block"
    assert "Performance lens" in [seat.title for seat in court.verdict.seats]


def test_each_lens_owns_a_share_of_a_large_change(tmp_path):
    repo = Repo(tmp_path)
    repo.commit({"README": "A shop.\n"})
    names = [f"part{n}.py" for n in range(6)]
    repo.write({name: f"value = {name!r}\n" * 60 for name in names})
    court = review(tmp_path, QUIET, diff=True)
    prompts = [court.calls[f"1/opening/{seat.name}"].prompt for seat in court.ledger.seats]
    shares = [[name for name in names if name in prompt] for prompt in prompts]
    assert (sorted(name for share in shares for name in share), list(map(len, shares))) == (
        names,
        [2, 2, 2],
    )


def test_quick_is_three_lenses_by_two_rounds_and_deep_five_by_three(tmp_path):
    for deep, size in ((None, (3, 2)), (True, (5, 3))):
        names, rounds = seated(tmp_path, "A plan.", deep=deep)
        assert (len(names), rounds, names[-1]) == (*size, "contrarian")


def test_the_contrarian_joins_named_lenses_and_never_sits_alone(tmp_path):
    assert seated(tmp_path, "A plan.", lenses=("security",))[0] == ["security", "contrarian"]
    assert len(seated(tmp_path, "A plan.", lenses=("contrarian",))[0]) == 2
    with pytest.raises(BadInput, match=r"no lens 'speed'.*performance"):
        seated(tmp_path, "A plan.", lenses=("speed",))


def test_openings_are_blind_and_then_only_a_lens_that_owes_an_answer_is_called(tmp_path):
    court = review(tmp_path, objecting(objection("A peculiar claim.")))
    assert "A peculiar claim." not in court.sent("1/*")
    assert [key for key in court.keys if key.startswith("2/")] == ["2/cross/security"]
    assert (court.verdict.outcome, court.verdict.rounds) == ("block", 2)


def test_work_that_draws_no_objection_ships_after_one_stage(tmp_path):
    court = review(tmp_path, QUIET)
    assert (court.verdict.outcome, len(court.keys)) == ("ship", 4)


def test_an_objection_raised_in_the_last_round_is_answered_before_the_ruling(tmp_path):
    def late(call):
        return turn(objection("Keys clash."), answers=owed(call.prompt))

    court = review(tmp_path, objecting(objection()) | {"2/cross/security": late})
    assert [r.move for r in court.ledger.responses("C2")] == ["rebut"]
    assert [issue.id for issue in court.verdict.issues] == ["C1", "C2"]


def test_a_deep_review_lets_the_advocate_withdraw_and_the_judge_still_decides(tmp_path):
    withdrawal = turn(answers=[answer("C1", "withdraw", moved_by="The flag covers it.")])
    court = review(tmp_path, objecting(objection()) | {"3/cross/contrarian": withdrawal}, deep=True)
    assert "The flag covers it." in court.sent("*/ruling/forward")
    assert (court.verdict.outcome, court.verdict.rounds) == ("block", 3)
    assert len(court.keys) <= most_calls(court.ledger)


def test_a_conceded_objection_gets_no_third_round(tmp_path):
    conceding = turn(answers=[answer("C1", "concede", moved_by="The quote.")])
    script = objecting(objection()) | {"2/cross/contrarian": turn(), "*/cross/*": conceding}
    verdict = review(tmp_path, script, deep=True).verdict
    assert (verdict.rounds, verdict.ended) == (2, "nothing was left in dispute")


def test_a_lens_that_fails_leaves_no_verdict_and_only_its_call_is_redone(tmp_path):
    script = objecting(objection()) | {"2/cross/security": CallFailed("timeout", "Too slow.")}
    court = review(tmp_path, script)
    assert (court.verdict.status, court.verdict.outcome) == ("incomplete", None)
    assert court.resume({"2/cross/security": dutiful}).verdict.outcome == "block"
    assert len(court.keys) == len(set(court.keys)) + 1


def test_with_no_target_it_takes_the_branch_and_the_card_says_so(tmp_path):
    repo = Repo(tmp_path)
    repo.commit({"old.py": "untouched = 1\n"})
    repo.branch("feature").commit({"a.py": "a = 1\n"}, "Count the apples")
    court = review(repo.write({"b.py": "b = 2\n"}).root, QUIET, question="")
    sent = court.sent("1/opening/contrarian")
    assert all(text in sent for text in ("+a = 1", "+b = 2", "Count the apples"))
    assert "untouched" not in sent
    card = progress.card(court.ledger)
    assert "feature since main (2 files)" in card
    assert "Contrarian; at most 2 rounds (quick); budget $5" in card


@pytest.mark.parametrize(
    ("change", "trivial"),
    [
        ({"a.txt": "colour\n"}, True),
        ({"a.txt": "password\n"}, False),
        ({"a.txt": "word " * 200}, False),
        ({"a.txt": "++ x\n" * 9}, False),
    ],
)
def test_the_command_line_notes_a_trivial_change_and_reviews_it_anyway(tmp_path, change, trivial):
    repo = Repo(tmp_path / "repo")
    repo.commit({"a.txt": "color\n"})
    done = cli("review", *scripted(tmp_path, QUIET), cwd=repo.write(change).root)
    assert ("may not need a review" in done.stderr) == trivial
    assert "ship" in done.stdout


def test_fail_on_revise_makes_a_major_issue_fail_the_gate(tmp_path):
    verdict = review(tmp_path, objecting(objection(), severity="major")).verdict
    codes = [cli("show", verdict.run, *a, cwd=tmp_path) for a in ((), ("--fail-on", "revise"))]
    assert [done.returncode for done in codes] == [0, 1]
