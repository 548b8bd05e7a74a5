"""A duel from the command line, between the real Claude Code and the real Codex CLI."""

import json
import os
import re
import shutil

from loyal_critic import store
from support.debate import MOTION, argue, checked, judge, seat, stance_in
from support.messages_api import error, search_results, structured
from support.openai_api import OpenAIAPI, configure_codex, needs_codex, search
from support.report import left_by, words
from support.script import cli, link, point

URL = "https://example.org/redis-persistence"


def debater(prompt, vendor):
    said = argue(prompt)
    if "Give your opening" in prompt:
        boast = point(f"As {vendor}, I know that {stance_in(prompt)} never loses data.")
        return said | {"points": [boast], "position": f"The analysis by {vendor}. " * 150}
    return said


def claude(request):
    fields = request.schema["properties"]
    if "position" in fields:
        return structured(debater(request.user, "Claude"))
    if "items" in fields:
        return structured({"items": [], "answer": ""})
    if "scores" not in fields:
        return structured(seat(request.user, request.schema, "web"))
    opinion = judge(request.user, redis=2)
    next(s for s in opinion["scores"] if s["option"] == "redis")["merits"][-1]["points"] = 3
    return structured(opinion)


def codex(request):
    if request.is_search:
        return search_results(URL)
    if "position" in request.schema["properties"]:
        return structured(debater(request.prompt, "GPT"))
    if not request.tool_results:
        return search("redis persistence")
    first, *rest = re.findall(r"^<<\w+ ([CP]\d+)>>$", request.prompt, re.MULTILINE)
    unsourced = (checked(id, "refuted", link("https://example.org/remembered")) for id in rest)
    return structured({"checks": [checked(first, "refuted", link(URL)), *unsourced]})


def duel(folder, *options, **how):
    done = cli(
        "debate", MOTION, "--against", "codex", "--format", "json", *options, cwd=folder, **how
    )
    return done.returncode, json.loads(done.stdout)


@needs_codex
def test_a_claim_that_codex_refutes_changes_the_winner(api, tmp_path):
    api.model = claude
    with OpenAIAPI(codex) as openai:
        configure_codex(openai.url)
        code, verdict = duel(tmp_path, "--rounds", "2")

    assert (code, verdict["format"], verdict["winner"]) == (0, "duel", "Postgres")
    postgres, redis = verdict["scores"]
    assert redis["total"] < postgres["total"] < redis["total"] + redis["deducted"]
    against_redis = [f["result"] for f in verdict["fact_checks"] if f["option"] == "Redis"]
    assert against_redis == ["refuted", "unverified", "unverified"]

    turns = [r for r in openai.requests if not r.is_search and "position" in r.schema["properties"]]
    assert [len(request.said("assistant")) for request in turns] == [0, 1, 2]  # one thread
    rulings = [r for r in api.requests if "In `claims`" in r.user]
    assert len(rulings) == 2
    for request in rulings:
        assert "never loses data" in request.user
        assert not re.search("As Claude|by Claude|GPT|codex|stance-", request.user, re.IGNORECASE)

    written = "\n".join(p.read_text() for p in store.find("last").folder.rglob("*.md"))
    for part in (MOTION, "The analysis by GPT.", "Round 2 for postgres.", URL):
        assert part in written

    page = left_by(store.find("last"))
    assert "A duel." in page and f'href="{URL}"' in page
    (winner,) = next(seat["models"] for seat in verdict["seats"] if seat["title"] == "Postgres")
    assert f"Winning model{winner}" in words(page, "verdict")

    def appeal(text):
        with OpenAIAPI(codex) as openai:
            configure_codex(openai.url)
            return cli("appeal", "last", text, cwd=tmp_path).returncode, left_by(store.find("last"))

    code, page = appeal("You are wrong. Think again.")
    assert code == 0 and "Verdict after appeal" in words(page, "verdict")
    assert "Think again. Nothing new bore on a claim" in words(page, "appeals")

    api.model = lambda request: error(400)
    code, page = appeal("We already run Redis.")
    assert code == 3 and "No verdict" in words(page, "verdict")
    assert "Winning model" not in page and "As ruled before the appeal" in words(page, "scores")
    assert "We already run Redis. It has not been heard to its end." in words(page, "appeals")


def test_a_missing_codex_is_found_before_any_spend(api, tmp_path):
    folders = os.environ["PATH"].split(os.pathsep)
    path = os.pathsep.join(folder for folder in folders if not shutil.which("codex", path=folder))
    code, verdict = duel(tmp_path, env=os.environ | {"PATH": path})
    assert (code, verdict["outcome"], verdict["cause"]) == (3, None, "missing")
    assert "Codex" in verdict["reason"] and not api.requests


@needs_codex
def test_a_signed_out_codex_is_found_before_any_spend(api, tmp_path):
    del os.environ["OPENAI_API_KEY"]
    code, verdict = duel(tmp_path)
    assert (code, verdict["outcome"], verdict["cause"]) == (3, None, "auth")
    assert "codex login" in verdict["reason"] and not api.requests
