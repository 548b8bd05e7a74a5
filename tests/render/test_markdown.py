import re
from dataclasses import replace
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from loyal_critic.core.text import plain
from loyal_critic.core.verdict import Next
from loyal_critic.render import markdown, outline
from support.review import objecting, review
from support.script import objection

PIECES = (
    *"`\\*_[]()<>!#|~&$@:/.-+=1a é\n\t\r\x00\x1b\u202e\u2028",
    *("``", "```", "` `", "**", "    ", "1. ", "---", "<!--", "&#64;", "&commat;", "[^1]", "$$"),
    *("@octocat", "@org/team", "#12", "org/repo#3", "GH-4", "me@example.com", "/approve"),
    *("https://", "example.com", "www.", "mailto:", "![x](y)", "<img src=x>", "[x]: y", "[ ] "),
)
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)

# What a forge links, notifies or typesets, once the Markdown has been parsed.
LIVE = re.compile(r"@[\w-]|#\d|\bGH-\d|://\w|www\.\w", re.IGNORECASE)

PARSER = MarkdownIt("gfm-like")
PARSER.linkify.set({"fuzzy_link": False})  # no forge takes "pay.py" for a host


def words(document):
    """The inline tokens, after a check that none is more than text."""
    tokens = [child for block in PARSER.parse(document) for child in block.children or ()]
    assert {t.type for t in tokens} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert not [t.content for t in tokens if t.type == "text" and LIVE.search(t.content)]
    return tokens


def blocks(document):
    return [token.type for token in PARSER.parse(document)]


@settings(max_examples=1000)
@given(hostile)
@example("@` `octocat")
@example("_https://example.com")
@example("https://`<img src=x>`")
@example("me@-example.com")
def test_any_text_shows_as_itself_and_does_nothing(text):
    written = markdown.inline(text)
    shown = "".join(token.content for token in words(written))
    assert re.sub("[` ]", "", shown) == re.sub("[` ]", "", plain(text))
    assert blocks(written) in ([], ["paragraph_open", "inline", "paragraph_close"])
    assert not any(token.type == "strong_open" for token in words(written))


@given(hostile)
def test_a_quote_is_one_code_span_with_every_character(text):
    shown = [(token.type, token.content) for token in words(markdown.code(text))]
    assert shown == [("code_inline", plain(text))] * bool(plain(text))


@pytest.fixture(scope="module")
def verdict(tmp_path_factory):
    return review(tmp_path_factory.mktemp("plan"), objecting(objection())).verdict


def saying(verdict, text):
    """The verdict, with this text wherever a model, a user or a file's name has a say."""
    (issue,) = verdict.issues
    evidence = replace(issue.evidence, path=text, quote=f"a\n{text.splitlines()[0]}\nz")
    said = dict.fromkeys(("title", "failure", "split", "tipped", "fix", "option"), text)
    return replace(
        verdict,
        issues=(replace(issue, evidence=evidence, **said),),
        seats=tuple(replace(seat, title=text, models=(text,)) for seat in verdict.seats),
        next=Next(text, text),
        **dict.fromkeys(("label", "reason", "judged", "first_reading"), text),
        **dict.fromkeys(("conditions", "assumptions", "caveats"), (text,)),
    )


@settings(max_examples=200)
@given(text=hostile.filter(lambda text: text.strip() and text.count("```") < 2))
def test_no_field_can_add_to_or_change_the_verdicts_form(verdict, text):
    with patch.object(outline, "HALF_SCREEN", 1000):
        document, usual = (markdown.render(saying(verdict, said)) for said in (text, "word"))
    words(document)
    assert blocks(document) == blocks(usual)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Call `f(a_b)` on user_id for $5.", "Call `f(a_b)` on user_id for $5."),
        ("Ask @sam about #12.", "Ask `@sam` about `#12`."),
        ("$\\huge x$", "\\$\\\\huge x\\$"),
        ("/approve", "\\/approve"),
    ],
)
def test_prose_stays_readable_and_starts_no_formula_or_bot_command(text, written):
    assert markdown.inline(text) == written


def test_a_long_verdict_still_fits_a_comment_and_names_every_issue(verdict):
    long = saying(verdict, "word " * 60)
    issues = tuple(replace(long.issues[0], id=f"C{n}") for n in range(100))
    document = markdown.render(replace(long, issues=issues))
    assert len(document) <= 65_536
    assert all(f"**{issue.id} (" in document for issue in issues)
    assert "details of each issue are left out" in document
