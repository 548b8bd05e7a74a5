"""What someone who watches a run is shown."""

from loyal_critic.render import markdown, progress
from support.debate import MOTION, seat
from support.script import BLOCKED, Court, answer, cite, convened, point, turn

CONCEDES = turn(
    answers=[answer("C2", "concede", moved_by="The count.")], points=[point("It is faster.")]
)


def watched(folder, script, format="debate", **request):
    if format == "debate":
        script = script | {"*": lambda call: seat(call.prompt, call.setting.schema)}
        request["question"] = MOTION
    court = Court(convened(folder, format, **request), script)
    board, ticker = progress.Board(), progress.Ticker("The card.", lambda ledger: "a hint")
    court.lines, court.messages = [], []

    def watch(ledger, news):
        court.lines += filter(None, [board.update(ledger, news)])
        ticker.update(ledger, news)
        court.messages += (message for message, _ in ticker.messages())

    court.engine.watch = watch
    return court.drive()


def test_each_turn_gives_its_point_and_a_concession_is_marked_and_recapped(tmp_path):
    court = watched(tmp_path, {"1/turn-1/*": CONCEDES}, rounds=2)
    assert court.lines == [
        "We should move. “Redis” or “Postgres”",
        "Redis: Opening point for redis.",
        "Postgres: Opening point for postgres.",
        "Round 1 · 🤝 Redis concedes: Not what postgres would do. But: It is faster.",
        "Round 1 · Postgres: It is rarer than that.",
        "Round 2 · Redis: It is rarer than that.",
        "Round 2 · Postgres: It is rarer than that.",
    ]
    assert f"{court.lines[4]} (Redis: arguing · simulated · a hint)" in court.messages
    assert any(
        message.endswith("(Judge: ruling · simulated · a hint)") for message in court.messages
    )
    assert court.verdict.recap == (
        "Round 1. Redis concedes: Not what postgres would do.",
        "Round 2. Postgres: It is rarer than that.",
    )
    assert f"- {court.verdict.recap[0]}\n" in markdown.render(court.verdict, chat=True)


def test_a_council_shows_its_objection_and_the_answer(tmp_path):
    lines = watched(tmp_path, BLOCKED, "council").lines
    assert "Red Team: Idle sessions are lost." in lines
    assert lines[-1] == "Steelman: It is rarer than that."


def test_a_point_is_one_harmless_line_with_no_secret_and_no_false_quote(tmp_path):
    token, lie = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5", "Redis never loses a key."
    points = [
        point("It lasts.", cite(lie, "brief")),
        point(f"\x1b[2J\n{lie} {token} " + "so " * 99),
    ]
    script = {"*/repair": {"repairs": []}, "0/opening/stance-1": turn(points=points)}
    (line,) = (line for line in watched(tmp_path, script).lines if line.startswith("Redis:"))
    assert line.startswith("Redis: \ufffd[2J [struck] ") and token not in line
    assert len(line) <= progress.ROOM and line.endswith("…")
