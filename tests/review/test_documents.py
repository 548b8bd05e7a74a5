"""Documents, images and house rules, from the prompt to the verdict."""

import json

import pytest

from loyal_critic.core.calls import Reply
from loyal_critic.render import html, sarif
from support.documents import SCAN, lines, pdf, png
from support.repo import Repo
from support.script import (
    QUIET,
    cite,
    cli,
    dutiful,
    hold,
    objection,
    opinion,
    ruled,
    ruling_all,
    turn,
)

RULE = "Money is never a float."
WAIVER = "We accept that totals are off by a cent."
KEPT = "Backups are kept for one day."


def objecting(*objections, ruling=None):
    opening = {"*/opening/judge": opinion(objections=objections), "*/opening/*": turn()}
    return opening | {"*/ruling/*": ruling or ruling_all(), "*": dutiful}


def seeing(reply):
    return Reply(json.dumps(reply), "sonnet", saw_pictures=True)


def test_an_issue_in_a_pdf_is_cited_by_page_and_follows_its_words_to_another(tmp_path):
    spec = tmp_path / "spec.pdf"
    spec.write_bytes(pdf(lines("Intro."), lines(KEPT)))
    script = objecting(objection(evidence=cite(KEPT, "spec.pdf")))
    court = hold(tmp_path, script, "review", files=("spec.pdf",))
    verdict = court.verdict
    assert (verdict.outcome, verdict.issues[0].evidence.place) == ("block", "spec.pdf, page 2")
    (result,) = sarif.render(verdict)["runs"][0]["results"]
    assert "spec.pdf, page 2" in result["message"]["text"]
    assert "region" not in result["locations"][0]["physicalLocation"]
    assert "spec.pdf, page 2" in html.render(court.ledger, verdict)
    assert "spec.pdf, page 2" in cli("show", verdict.run, cwd=tmp_path).stdout

    spec.write_bytes(pdf(lines("Intro."), lines("A new page."), lines(KEPT)))
    script = {"*/ruling/*": ruling_all(), "*/judge": opinion(), "*": dutiful}
    again = hold(tmp_path, script, "review", files=("spec.pdf",)).verdict
    assert [(i.evidence.place, i.history) for i in again.issues] == [("spec.pdf, page 3", "stands")]


def test_a_verdict_says_which_images_went_unseen_and_by_whom(tmp_path):
    (tmp_path / "flow.png").write_bytes(png())
    (tmp_path / "plan.md").write_text("![](flow.png) ![](https://example.com/a.png)\n")
    script = QUIET | {"*/opening/judge": seeing(opinion()), "1/opening/steelman": seeing(turn())}
    court = hold(tmp_path, script, files=("plan.md",))
    assert all(len(call.setting.pictures) == 1 for call in court.model.log)
    assert '1: "plan.md, flow.png"' in court.sent("*/judge")
    web, blind = court.verdict.caveats
    assert web == "Not seen: plan.md: https://example.com/a.png (on the web)."
    assert blind.endswith(": plan.md, flow.png.") and "Red" in blind and "Steelman" not in blind


@pytest.mark.slow  # a PDF is read by a process of its own
def test_a_scanned_page_or_a_lone_image_cannot_pass_unseen(tmp_path):
    (tmp_path / "deed.pdf").write_bytes(pdf(lines("See overleaf."), SCAN))
    (tmp_path / "flow.png").write_bytes(png())
    sighted = {"*/opening/judge": seeing(opinion()), "*/opening/*": seeing(turn())}
    for name, unseen in (("deed.pdf", "deed.pdf, page 2"), ("flow.png", "flow.png")):
        verdict = hold(tmp_path, QUIET, files=(name,)).verdict
        assert verdict.status == "incomplete" and f"could not be shown {unseen}" in verdict.reason
        assert hold(tmp_path, sighted, files=(name,)).verdict.outcome == "ship"


def changed(folder):
    repo = Repo(folder / "project")
    repo.commit({"REVIEW.md": f"{RULE}\n{WAIVER}\n", "pay.py": "total = cents\n"})
    return repo.write({"pay.py": "total = float(cents) / 100\n"}).root


def test_a_broken_rule_is_cited_with_both_quotes_and_located_in_the_change(tmp_path):
    broken = objection(evidence=cite(RULE, "REVIEW.md"))
    broken["more_evidence"] = [cite("total = float(cents) / 100", "pay.py")]
    court = hold(changed(tmp_path), objecting(broken), "review", diff=True)
    (issue,) = court.verdict.issues
    places = [one.place for one in (issue.evidence, *issue.more_evidence)]
    assert (court.verdict.outcome, places) == ("block", ["pay.py:1", "REVIEW.md:1 (house rule)"])
    assert (issue.location.path, issue.other_locations) == ("pay.py", ())
    assert all(f'house rules "REVIEW.md">>\n{RULE}' in c.setting.system for c in court.model.log)


def test_a_rule_alone_cannot_block_and_accepts_no_cost(tmp_path):
    root, alone = changed(tmp_path), objection(evidence=cite(RULE, "REVIEW.md"))
    waived = opinion(ruled(taken_knowingly=True, user_words=WAIVER))
    verdict = hold(root, objecting(alone, ruling=waived), "review", diff=True).verdict
    assert (verdict.outcome, verdict.issues[0].disposition) == ("undecided", "upheld")


def test_a_dry_run_lists_rules_and_images_without_their_data(tmp_path):
    root = changed(tmp_path)
    (root / "flow.png").write_bytes(png())
    options = ("review", "--diff", "--file", "flow.png", "--dry-run")
    shown = cli(*options, cwd=root).stdout
    assert "REVIEW.md (house rules, 65 characters)" in shown and "flow.png (image)" in shown
    plan = json.loads(cli(*options, "--format", "json", cwd=root).stdout)
    assert (plan["rules"], plan["images"]) == (
        [{"name": "REVIEW.md", "left_out": ""}],
        ["flow.png"],
    )
    assert plan["first_calls"][0]["setting"]["pictures"][0]["data"] == ""
