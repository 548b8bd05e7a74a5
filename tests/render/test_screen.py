"""The verdict as it is read: on one screen, with each thing said once."""

import re
from dataclasses import replace

import pytest

from loyal_critic.core.calls import Payer
from loyal_critic.core.proofs import Proof
from loyal_critic.core.verdict import Held
from loyal_critic.render import markdown, outline, text
from support.review import objecting, review
from support.script import objection

WRITERS = pytest.mark.parametrize(
    "write", [text.render, lambda v: markdown.render(v, chat=True)], ids=["terminal", "chat"]
)
CODE = "if total:\n            charge(card, total)\n        send(receipt)"


def prose(words, about):
    return " ".join([about, *["ordinary"] * (words - 1)]) + "."


@pytest.fixture(scope="module")
def verdict(tmp_path_factory):
    return review(tmp_path_factory.mktemp("plan"), objecting(objection())).verdict


def wordy(verdict, number):
    """As many issues, each as long as the prompts allow, in a run with all that can be said."""
    (issue,) = verdict.issues
    evidence = replace(
        issue.evidence,
        path="src/shop/checkout/payments.py",
        quote=CODE,
        line=120,
        excerpt=f"    def pay():\n        {CODE}",
        excerpt_line=119,
    )
    issues = tuple(
        replace(
            issue,
            id=f"C{n}",
            title=prose(15, f"Title{n}"),
            failure=prose(40, f"Failure{n}"),
            converged=prose(15, "Agreed"),
            split=prose(15, "Disputed"),
            tipped=prose(25, "Ruled"),
            fix=prose(18, f"Remedy{n}"),
            evidence=evidence,
            duplicates=(f"C{n}b", f"C{n}c"),
        )
        for n in range(1, number + 1)
    )
    return replace(
        verdict,
        issues=issues,
        reason=issues[0].title,
        conditions=tuple(issue.fix for issue in issues),
        assumptions=tuple(prose(20, f"Assumption{n}") for n in range(3)),
        caveats=("Not read: logo.bin (binary).",),
        payers=(Payer(backend="claude", account="your API key", endpoint="api.anthropic.com"),),
        report="/home/you/.local/state/loyal-critic/runs/261231-111031-599171/report.html",
    )


@WRITERS
@pytest.mark.parametrize(("issues", "most"), [(1, 28), (2, 45), (3, 45)])
def test_it_fits_a_screen_and_says_each_thing_once(verdict, write, issues, most):
    shown = write(wordy(verdict, issues))
    assert outline.height(shown) <= most
    for n in range(1, issues + 1):
        assert [shown.count(f"{part}{n}") for part in ("Title", "Failure", "Remedy")] == [1, 1, 1]
    assert "logo.bin" in shown
    assert not re.search("also raised|Nowhere|Tipped|Converged|narrow|orders", shown)


@WRITERS
@pytest.mark.parametrize(("issues", "most"), [(1, 28), (3, 45)])
def test_reproduced_issues_fit_too(verdict, write, issues, most):
    said = {"input": prose(20, "Input"), "expected": prose(12, "Hoped")}
    proof = Proof("regression", "It passes before.", happened=prose(30, "Seen"), **said)
    long = wordy(verdict, issues)
    shown = write(replace(long, issues=tuple(replace(i, proof=proof) for i in long.issues)))
    assert outline.height(shown) <= most
    assert [shown.count(part) for part in ("Input", "Hoped", "Seen")] == [issues] * 3


@WRITERS
def test_a_long_verdict_names_every_issue_and_ends_with_its_outcome_and_next_step(verdict, write):
    shown = write(wordy(verdict, 9))
    assert all(f"Remedy{n}" in shown for n in range(1, 10))
    last = shown.strip().split("\n\n")[-1]
    assert "block" in last
    assert "Do not go ahead" in last


@WRITERS
def test_a_short_verdict_repeats_nothing(verdict, write):
    assert write(verdict).count("Next:") == 1


def test_the_composition_takes_two_lines_and_names_the_payer(verdict):
    part = text.render(wordy(verdict, 1)).split("Council composition\n")[1].split("\n\n")[0]
    assert len(part.splitlines()) <= 2
    assert "your API key" in " ".join(part.split())


def test_code_keeps_its_lines_and_their_indents(verdict):
    one = wordy(verdict, 1)
    (issue,) = one.issues
    fix = "Guard it:\n```python\nif paid:\n    return\n```"
    one = replace(one, issues=(replace(issue, fix=fix, failure="", split=""),), assumptions=())
    one = replace(one, caveats=(), report=None)
    assert "│ if total:\n    │     charge(card, total)\n    │ send(receipt)" in text.render(one)
    assert "Fix: Guard it:\n    │ if paid:\n    │     return" in text.render(one)
    assert "  ```\n  if total:\n      charge(card, total)\n" in markdown.render(one)


def test_the_next_step_is_a_command_in_a_terminal_and_words_in_a_chat(verdict):
    assert f"loyal-critic recheck {verdict.run}" in text.render(verdict)
    chat = markdown.render(verdict, chat=True)
    assert "Say “fix it and check again”" in chat
    assert "loyal-critic recheck" not in chat


@WRITERS
def test_a_pass_says_what_held_and_leaves_out_what_is_empty(verdict, write):
    held = Held("A failed charge is retried", verdict.issues[0].evidence)
    ship = replace(verdict, issues=(), gate="ship", label="ship", held=(held,), assumptions=())
    shown = write(replace(ship, first_reading="ship"))
    assert "A failed charge is retried." in shown
    assert held.evidence.place in shown
    assert "Assumptions" not in shown
