import json
import os
import re
import shutil
import subprocess
import threading
from dataclasses import replace
from html import unescape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from loyal_critic.core.calls import RECORDING, CallFailed, Reply, Usage
from loyal_critic.core.entries import Appeal
from loyal_critic.core.ledger import Ledger
from loyal_critic.formats.stages import appeal
from loyal_critic.render import fates, html, outline
from loyal_critic.runs import files
from loyal_critic.store import LOG, Run, find, results
from support import showcase
from support.report import words
from support.script import (
    BLOCKED,
    QUIET,
    cite,
    cli,
    dutiful,
    hold,
    link,
    objection,
    opinion,
    ruled,
    scripted,
    turn,
)

ARGUED = "paths background issues rounds"
SECTIONS = {
    showcase.council: f"verdict {ARGUED} takeaways",
    showcase.appealed: "verdict paths appeals background issues rounds takeaways",
    showcase.incomplete: "verdict so-far paths background rounds",
    showcase.reviewed_again: f"verdict {ARGUED} takeaways",
    showcase.choice: f"verdict scores {ARGUED} takeaways",
    showcase.debate: f"verdict scores {ARGUED} facts takeaways",
    showcase.duel: f"verdict scores {ARGUED} facts takeaways",
    showcase.grill: "verdict decisions takeaways",
}
AWKWARD = [
    "هل هذه الخطة جاهزة للتنفيذ؟ الجلسات القديمة لا تُنسخ إلى Redis.",
    "切り替えの前に古いセッションがコピーされないため、顧客はログアウトされます。",
    "unbroken" * 40,
]


def page_of(run):
    files.write(run)
    return (run.folder / results.REPORT).read_text("utf-8")


def paths(court):
    found = fates.fates(court.ledger, results.result(court.run))
    return {fate.id: [*(stop.word for stop in fate.stops), fate.end] for fate in found}


@pytest.mark.slow  # a property, tried on every start of each log
@pytest.mark.parametrize("held", SECTIONS, ids=lambda held: held.__name__)
def test_a_report_has_the_sections_that_apply_wherever_its_run_is_cut_short(tmp_path, held):
    run = held(tmp_path).run
    page = page_of(run)
    assert re.findall(r'<section id="([\w-]+)"', page) == SECTIONS[held].split()
    assert '<details id="transcript">' in page and 'id="disclaimer"' in page
    assert set(re.findall(r'href="#(.*?)"', page)) <= set(ids := re.findall(r' id="(.*?)"', page))
    assert len(ids) == len(set(ids))
    assert ("A simulated debate." in page.partition("<h1")[0]) == (held is showcase.debate)
    assert ("A duel." in page.partition("<h1")[0]) == (held is showcase.duel)
    assert not re.search(
        r"\b(tipped|orders|narrow|crux)\b", words(page.partition("<body")[2]), re.I
    )

    lines = (run.folder / LOG).read_bytes().splitlines(keepends=True)
    for kept in range(1, len(lines)):
        (run.folder / LOG).write_bytes(b"".join(lines[:kept]))
        cut = Run(run.folder)
        assert ("No verdict" in words(page_of(cut), "verdict")) == (not cut.read().concluded)


def test_the_picture_follows_each_objection_to_its_own_end(tmp_path):
    court = showcase.council(tmp_path)
    assert paths(court) == {
        "C1": ["Red Team", "quote found", "conceded", "upheld", "upheld blocker"],
        "C2": ["Red Team", "quote found", "rebutted", "rulings differ", "contested major"],
        "C3": ["Red Team", "quote found", "rebutted", "trade-off", "trade-off"],
        "C4": ["Context Keeper", "no quote", "rebutted", "upheld", "upheld minor"],
        "C5": ["Context Keeper", "quote found", "rebutted", "dismissed", "dismissed"],
        "S1": ["Red Team", "false quote", "struck"],
    }
    told = "6 raised: 2 upheld, 1 contested, 1 accepted, 1 dismissed, 1 struck."
    assert told in words(page_of(court.run), "paths")


def test_an_appeal_extends_only_the_path_that_it_reopened(tmp_path):
    court = showcase.appealed(tmp_path)
    found = paths(court)
    assert found["C1"][2:] == ["conceded", "upheld", "overturned", "overturned"]
    assert found["C3"][3:] == ["trade-off", "trade-off"]
    told = words(page_of(court.run), "appeals")
    assert "Are you sure" not in told and "The verdict went from block to revise." in told


def test_an_unfinished_appeal_gives_no_verdict_and_leaves_the_picture_as_it_was(tmp_path):
    court = showcase.council(tmp_path)
    before = paths(court)
    court.run.append(appeal.begin(court.ledger, Appeal(text="A backfill runs on Tuesday.")))
    assert paths(court) == before
    page = page_of(court.run)
    assert "has not been heard to its end" in words(page, "verdict")
    assert "A backfill runs on Tuesday." in words(page, "appeals")
    assert "As ruled before the appeal." in words(page, "issues")


def test_a_second_review_shows_what_is_fixed_what_stands_and_what_is_new(tmp_path):
    court = showcase.reviewed_again(tmp_path)
    assert (paths(court)["C1"][0], paths(court)["C1"][-1]) == ("Earlier run", "fixed")
    told = "1 fixed (C1), 1 still standing (C2), 1 new (C3)."
    page = page_of(court.run)
    assert told in words(page, "verdict")
    assert "A recheck." in page.partition("<h1")[0]
    assert f"Carried over from run {court.verdict.compared_with}" in words(page, "rounds")


def test_an_objection_without_a_ruling_is_shown_as_neither_upheld_nor_dismissed(tmp_path):
    assert paths(showcase.incomplete(tmp_path)) == {
        "C1": ["Red Team", "quote found", "no ruling yet"]
    }


def test_duplicates_share_a_path_and_a_card(tmp_path):
    script = BLOCKED | {
        "1/opening/context-keeper": turn(objection("Old sessions vanish.")),
        "1/defence/steelman": dutiful,
        "1/ruling/*": opinion(ruled(also=["C2"])),
    }
    page = page_of(hold(tmp_path, script).run)
    assert "2 times" in words(page, "paths")
    assert "C2" not in words(page, "paths")
    assert set(re.findall(r'href="(.*?)"', page)) == {"#C1"}


def test_a_card_marks_the_quote_on_its_own_lines_and_scores_both_orders(tmp_path):
    page = page_of(showcase.council(tmp_path).run)
    marked = re.findall(r"<span>(\d+)</span><code[^>]*>.*?<mark>(.*?)</mark>", page)
    assert marked[:2] == [
        ("25", "A session that is not found"),
        ("26", "   there is treated as expired."),
    ]
    assert "grounded 2/2" in words(page, "issues") and "survives 1/2" in words(page, "issues")


def test_the_verdicts_box_holds_the_fix_and_code_stays_a_block(tmp_path):
    fix = "Copy them:\n```python\nfor row in rows:\n\n    copy(row) < 1\n```\nThen C1 is gone."
    court = hold(tmp_path, BLOCKED | {"1/ruling/*": opinion(ruled(fix=fix))})
    box = re.search(r'(?s)<section id="verdict".*?</section>', page_of(court.run))[0]
    assert '<pre dir="ltr">for row in rows:\n\n    copy(row) &lt; 1</pre>' in box
    assert 'Then <a href="#C1"' in box and f"<code>loyal-critic recheck {court.run.id}<" in box
    block = "```\nfor row in rows:\n\n    copy(row) < 1\n```"
    assert block in (court.run.folder / "transcript.md").read_text("utf-8")

    old = replace(court.verdict, next=None, next_step="Mend it: loyal-critic appeal")
    assert "Mend it: loyal-critic appeal" in words(html.render(court.ledger, old), "verdict")


@pytest.mark.parametrize("times", [1, 12, 200])
def test_a_question_is_shown_whole(tmp_path, times):
    question = "Is it sound to go on like this? " * times + "Truly?"
    page = page_of(hold(tmp_path, QUIET, question=question, proposal=True).run)
    assert question in page.partition("<body")[2].partition('<details id="transcript"')[0]
    assert ('id="question"' in page) == (times == 200)


def test_a_duel_names_the_winning_model_and_its_rounds_say_what_each_id_is(tmp_path):
    court = showcase.duel(tmp_path)
    page = page_of(court.run)
    assert f"Winning model{court.verdict.seats[0].models[0]}" in words(page, "verdict")
    assert "Rebuts C1 Fridays go unstaffed." in words(page, "rounds")
    assert "Argues P2 Every trial lost revenue." in words(page, "rounds")
    assert 'Rebuts <a href="#C1"' in page and 'Argues <a href="#said-P2"' in page


def test_minor_points_show_their_place_and_enter_steps_through_every_issue(tmp_path):
    minor = objection("The keys are short.", cite("Keys are named sess:<id>."), severity="minor")
    script = BLOCKED | {"1/opening/context-keeper": turn(minor)}
    page = page_of(hold(tmp_path, script).run)
    unfolded = re.search(r'(?s)class="card minor.*?<details', page)[0]
    assert re.search(r"minor, not ruled on plan.md:\d+ .* The keys are short.", words(unfolded))

    page = page_of(showcase.council(tmp_path).run)
    cards = dict(re.findall(r'<article id="(\w+)" class="card (\w+)', page))
    assert [*cards.values()] == ["key", "key", "key", "minor", "dismissed"]
    ring = [*zip(cards, [*cards][1:] + [*cards][:1], strict=True)]
    assert re.findall(r'id="on-(\w+)" href="#on-(\w+)"', page) == ring


def test_an_unfinished_run_shows_the_replies_of_a_stage_that_did_not_end(tmp_path):
    script = BLOCKED | {"1/opening/context-keeper": CallFailed("overloaded", "It is busy.")}
    court = hold(tmp_path, script)
    assert not court.ledger.claims
    told = words(page_of(court.run), "so-far")
    assert "Red Team" in told and objection()["claim"] in told and "plan.md:" in told
    assert objection()["claim"] in words(page_of(showcase.incomplete(tmp_path).run), "so-far")


def test_only_the_part_that_was_replayed_is_called_a_recording(tmp_path):
    replayed = Reply(json.dumps(turn(objection())), RECORDING, Usage(cost_usd=0.0))
    court = hold(tmp_path, BLOCKED | {"1/opening/red-team": replayed})
    page = page_of(court.run)
    assert "Partly a recording. Replies of Red Team were replayed" in words(page)
    assert "No model was asked" not in page and "(partly a recording)" in outline.title(
        court.verdict
    )
    assert set(re.findall(r">([\w ]+?)(?:</bdi>)? <small>replayed", page)) == {"Red Team"}


@pytest.mark.parametrize("word", ["word ", "言葉"])
def test_the_background_has_at_most_200_words(tmp_path, word):
    court = hold(tmp_path, QUIET | {"*/opening/judge": opinion(background=word * 500)})
    assert words(page_of(court.run), "background").count(word.strip()) == 200


def test_only_a_page_among_the_checkers_own_search_results_is_a_link(tmp_path):
    page = page_of(showcase.duel(tmp_path).run)
    assert {unescape(url) for url in re.findall(r'href="([^#].*?)"', page)} == {showcase.STUDY}

    forged = objection(
        "See https://a.example/ or [this](https://b.example/).", link("javascript:x")
    )
    court = hold(tmp_path, BLOCKED | {"1/opening/red-team": turn(forged)})
    assert set(re.findall(r'href="(.*?)"', page_of(court.run))) == {"#C1"}


def test_no_file_names_a_folder_of_this_computer(tmp_path):
    project, outside = tmp_path / "my project", tmp_path / "notes" / "plan.md"
    project.mkdir(), outside.parent.mkdir()
    outside.write_text(f"Logs go to {os.environ['HOME']}/logs.\nThe image runs /app/main.py.")
    found = objection(f"見て{project}/src/a.py", cite("Logs go to", str(outside)))
    script = BLOCKED | {
        "1/opening/red-team": turn(found),
        "*/repair": {"repairs": []},
        "1/ruling/*": opinion(ruled(fix=f"Pass -I{project}/include and /app/main.py.")),
    }
    done = cli("council", "--file", outside, *scripted(tmp_path, script), cwd=project)
    assert done.returncode == 1, done.stderr
    judged = find("last")
    failed = showcase.incomplete(project, "Cannot start /opt/ann/bin/claude.").run
    files.write(failed)

    for run in (judged, failed):
        for name in (results.REPORT, "verdict.md", "transcript.md"):
            text = (run.folder / name).read_text("utf-8")
            for private in (tmp_path, os.environ["HOME"], run.folder.parent, "/opt/ann"):
                assert str(private) not in text, name
    page = page_of(judged)
    assert "見て…/src/a.py" in page and "-I…/include and /app/main.py" in page
    assert "A recording." in page.partition("<h1")[0]


def test_the_same_log_gives_the_same_report(tmp_path):
    court = showcase.duel(tmp_path)
    first, *rest = court.ledger.events
    assert page_of(court.run) == html.render(Ledger(first, rest), court.ledger.verdicts[-1])


def test_every_text_colour_has_enough_contrast_in_light_and_dark():
    def luminance(colour):
        colour = "".join(2 * c for c in colour) if len(colour) == 3 else colour
        linear = [((c / 255 + 0.055) / 1.055) ** 2.4 for c in bytes.fromhex(colour)]
        return 0.05 + sum(c * w for c, w in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))

    style = (html.TEMPLATES / "report.css").read_text("utf-8")
    for scheme in re.findall(r":root \{(.*?)\}", style, re.DOTALL)[:2]:
        shades = {name: luminance(c) for name, c in re.findall(r"--(\w+): #(\w+)", scheme)}
        for text in ("ink", "soft", "bad", "warn", "good", "known", "plain"):
            for ground in ("paper", "card", "well"):
                dark, light = sorted((shades[text], shades[ground]))
                assert light / dark >= 4.5, (text, ground)


# Opens each page in a frame of each width, unfolds it, and writes down what the browser made of it.
INSPECTOR = """<!doctype html><body><pre id="seen"></pre><script>
const seen = {};
for (const name of NAMES) for (const width of [320, 700, 1100]) {
  const frame = Object.assign(document.createElement("iframe"), {src: name, width});
  frame.onload = () => {
    const page = frame.contentDocument;
    page.querySelectorAll("details").forEach(fold => fold.open = true);
    seen[`${name} ${width}`] = {
      ran: Boolean(frame.contentWindow.ran),
      foreign: page.body.querySelectorAll("script, img, iframe, link, style, [onerror]").length,
      styled: getComputedStyle(page.body).maxWidth !== "none",
      overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
      literal: page.body.textContent.includes("<script>window.ran = 1<" + "/script>"),
    };
    document.getElementById("seen").textContent = JSON.stringify(seen);
  };
  document.body.append(frame);
}
</script>"""


def inspect(pages, profile):
    """What Chromium sees in each page, and everything else that it asked the server for."""
    served = {"/": INSPECTOR.replace("NAMES", json.dumps(list(pages))), **pages}
    asked = set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.add(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(served.get(self.path, "").encode())

        def log_message(self, *args):
            pass

    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        command = ["chromium", *flags.split(), f"--user-data-dir={profile}", url]
        try:
            dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout
        finally:
            server.shutdown()
    seen = json.loads(re.search(rb'<pre id="seen">(.*?)</pre>', dom)[1])
    return seen, asked - {*served, "/favicon.ico"}


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_in_a_browser_nothing_runs_loads_or_overflows(tmp_path):
    def markup(name):
        return [
            "</title></style></code></details><script>window.ran = 1</script>",
            f"\"'><img src=/{name}.png onerror='window.ran = 1'>",
            f"`<iframe src=/{name}.html>` <link rel=stylesheet href=/{name}.css>",
        ]

    hostile = page_of(showcase.crowded(tmp_path, markup("leak"), many=3).run)
    pages = {
        "/hostile": hostile,
        "/without-policy": re.sub(r'<meta http-equiv="Content-Security.*', "", hostile),
        "/without-escaping": hostile.replace("<main>", "<main>" + "".join(markup("leak"))),
        "/control": "".join(markup("control")),
        "/awkward": page_of(showcase.crowded(tmp_path, AWKWARD).run),
        "/appealed": page_of(showcase.appealed(tmp_path).run),
        "/duel": page_of(showcase.duel(tmp_path).run),
        "/grill": page_of(showcase.grill(tmp_path).run),
    }
    seen, loaded = inspect(pages, tmp_path / "profile")

    assert len(seen) == 3 * len(pages)
    assert loaded == {"/control.png", "/control.html"}
    for key, found in seen.items():
        name = key.split()[0]
        assert found["ran"] == (name == "/control"), key
        if name not in ("/control", "/without-escaping"):
            assert found["styled"] and not found["foreign"] and not found["overflows"], key
            assert found["literal"] == (name in ("/hostile", "/without-policy")), key
