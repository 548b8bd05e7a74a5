"""Nothing is stored with a secret in it, and what once was is masked as it is read."""

import json
from pathlib import Path

from loyal_critic import state_folder, store
from loyal_critic.core.events import Failed
from support.canaries import github_token
from support.grill import grilled
from support.script import QUIET, cite, cli, convened, dutiful, hold, objection, ruling_all, turn

TOKEN = github_token("stored")


def test_a_reply_and_an_error_are_masked_before_they_are_stored(tmp_path):
    said = f'It uses {TOKEN} and\npassword = "tulipHarbour7"'
    script = {"1/opening/red-team": turn(objection(said))} | QUIET
    court = hold(tmp_path, script | {"*/defence/*": dutiful, "*/ruling/*": ruling_all()})
    assert court.verdict.outcome == "block"
    kept = "".join(file.read_text() for file in court.run.folder.iterdir())
    sent = str(court.sent("*/ruling/*"))
    for text in (kept, sent):
        assert "It uses [masked-" in text and TOKEN not in text and "tulip" not in text
    run = convened(tmp_path)
    assert TOKEN not in run.append(Failed("k", "s", "auth", f"Bad key {TOKEN}.")).detail


def test_an_answer_in_a_grill_is_masked_before_it_is_stored_or_sent(tmp_path):
    court = grilled(tmp_path, f"Backfill them with {TOKEN}")
    for text in ((court.run.folder / store.LOG).read_text(), court.sent("*/judge")):
        assert "with [masked-" in text and TOKEN not in text


def test_an_old_run_is_masked_even_where_a_model_repeated_a_password_in_prose(tmp_path):
    log = (Path(__file__).parent / "released/1/review.jsonl").read_text()
    events = list(map(json.loads, log.splitlines()))
    events[0]["matter"]["exhibits"][0]["text"] += '\npassword = "tulipHarbour7"'
    events[-1]["verdict"]["reason"] += f" It commits tulipHarbour7 and {TOKEN}."
    folder = state_folder.home() / "runs" / events[0]["run"]
    folder.mkdir(parents=True)
    (folder / store.LOG).write_text("".join(json.dumps(event) + "\n" for event in events))
    assert "tulip" not in repr(store.find("last").read().events)
    (folder / "report.html").write_text(TOKEN)
    shown = cli("show", folder.name, "--format=json", cwd=tmp_path).stdout
    assert "It commits [masked-" in shown and "tulip" not in shown and TOKEN not in shown
    assert TOKEN not in (folder / "report.html").read_text()


def test_a_quote_that_spells_out_a_masked_secret_still_stands(tmp_path):
    line = f'client = Github("{TOKEN}")'
    script = {"1/opening/red-team": turn(objection(evidence=cite(line, "brief")))} | QUIET
    script |= {"*/defence/*": dutiful, "*/ruling/*": ruling_all()}
    court = hold(tmp_path, script, brief=line)
    (found,) = court.ledger.replies["1/opening/red-team"].evidence
    assert found.status == "verified" and TOKEN not in found.quote
