import pytest

from loyal_critic.core import consent

COST = "We accept the data loss"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (COST, f"Is it sound? {COST}."),
        (f"“{COST}.”", f"review this. {COST.lower()}"),
        (COST, f"We have 50 users\n{COST}\nShip by May"),
        (COST, f"We are not a bank. Constraints:\n- No new servers\n- {COST}"),
        (COST, f"Facts:\n1. We have 50.\n2. {COST}."),
        (COST, f"We can't have:\n- downtime\n\n{COST}."),
        (COST, f"> A quoted line\n\n{COST}."),
        ('We accept the "cold start" cost', 'Sound? We accept the "cold start" cost.'),
        ("Review it, but we accept the loss", "Review it, but we accept the loss."),
        ("Wir nehmen den Verlust in Kauf", "Passt das? Wir nehmen den Verlust\nin Kauf."),
    ],
)
def test_a_whole_statement_of_the_users_own_accepts(words, said):
    assert consent.given(words, [said])


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("Should we accept the data loss", "Should we accept the data loss"),
        ("Check whether we accept the loss", "Check whether we accept the loss."),
        (f"({COST}?)", f"({COST}?)"),
        ("Users get signed out", "We cannot accept:\n- Carts are lost.\n- Users get signed out."),
        ("Users get signed out", "Check these\n1. Users get signed out"),
        ("Redis loss is fine", "I doubt that\nRedis loss is fine."),
        (COST, f"Never write e.g. {COST}."),
        (COST, f"I would never say... {COST}."),
        (COST, f'The plan has "It may fail. {COST}. So be it." Is that wise?'),
        (COST, f'Is this wise? "{COST}."'),
        (COST, f"Is this wise?\n```\nIt may fail.\n{COST}.\n```"),
        (COST, f"Is this wise?\n> It may fail. {COST}."),
        (COST, f"My colleague wrote:\n{COST}."),
        (f"> {COST}", f"> {COST}"),
    ],
)
def test_a_question_a_denial_or_another_persons_words_accept_nothing(words, said):
    assert not consent.given(words, [said])
