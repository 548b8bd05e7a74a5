from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from loyal_critic.core.entries import Round, Statement
from loyal_critic.core.events import Entered
from loyal_critic.core.ledger import Ledger
from loyal_critic.render import prose, transcript
from loyal_critic.runs import files
from support import showcase
from support.script import QUIET, hold

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *("\n", "\n\n", "\r", "    ", "# ", "> ", "- ", "1. ", "===", "---", "```", "~~~", "`", "\\"),
    *("<script>", "<!--", "![a](b)", "[a]: b", "[a]", "**", "_", "| a | b |", "|-|-|", "word"),
]


def written(court):
    files.write(court.run)
    return (court.run.folder / "transcript.md").read_text("utf-8")


def headings(text, level):
    mark = "#" * level + " "
    return [line.removeprefix(mark) for line in text.splitlines() if line.startswith(mark)]


def test_a_duel_has_its_topic_rules_analyses_rounds_and_fact_checks(tmp_path):
    text = written(showcase.duel(tmp_path))
    assert headings(text, 2) == ["Topic", "Rules", "Openings", "Round 1", "Closing"]
    assert headings(text, 3)[-4:] == [
        "Fact-check by Adopt the four-day week",
        "Fact-check by Keep five days",
        "Judge, first ruling",
        "Judge, second ruling, in reverse",
    ]
    assert "**Motion:** The studio should work four days." in text
    assert "**P2, refuted:** Every trial lost revenue." in text
    assert f"> Source: `{showcase.STUDY}`" in text
    assert MARKDOWN.render(text).count("<p>Trials kept output level") == 2 * 5


def test_struck_quotes_concessions_and_appeals_are_all_on_the_record(tmp_path):
    text = written(showcase.appealed(tmp_path))
    assert headings(text, 2)[2:] == ["Round 1", "Round 2", "Appeal 1", "Appeal 2"]
    assert "> Struck. Not found in `plan.md`: reachable from anywhere" in text
    assert "**Concedes C1:** Nothing copies them.\n\n**Moved by:** The 30-day expiry." in text
    assert "**Admits a fact on C1:** A backfill job copies" in text


def test_a_grill_keeps_each_question_and_the_users_own_words(tmp_path):
    text = written(showcase.grill(tmp_path))
    said = ["**Question 1:**", "We copy them first, since carts matter.", "**Question 2:**"]
    assert sorted(said, key=text.index) == said


def test_whatever_a_seat_writes_is_paragraphs_of_text_or_blocks_of_code(tmp_path):
    court = hold(tmp_path, QUIET)
    started, verdict = court.ledger.events[0], court.verdict

    @given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
    def check(words):
        said = (Round("argument", 1), Statement("red-team", f"Start.\n{words}"))
        text = transcript.render(Ledger(started, [Entered("stage", said)]), verdict)
        blocks = MARKDOWN.parse(text.partition("### Red Team")[2])
        inner = {token.type for block in blocks for token in block.children or ()}
        assert inner <= {"text", "code_inline", "hardbreak"}
        kinds = {True: ["fence"], False: ["paragraph_open", "inline", "paragraph_close"]}
        meant = [kind for block in prose.blocks(said[1].text) for kind in kinds[block.code]]
        assert [block.type for block in blocks] == meant

    check()
