import asyncio
import json

from loyal_critic import runs, store
from loyal_critic.backends.reaper import MAX_PROCESSES
from support.claude_code import seats
from support.messages_api import structured
from support.script import convened, opinion, turn


def test_twenty_runs_at_once_damage_no_log_and_share_one_bound_on_seats(tmp_path, api):
    alive = []

    def model(request):
        alive.append(len(seats()))
        return structured(opinion() if "claims" in request.schema["properties"] else turn())

    async def all_at_once(stored):
        return await asyncio.gather(*map(runs.conduct, stored))

    api.model = model
    verdicts = asyncio.run(all_at_once([convened(tmp_path) for _ in range(20)]))

    assert [verdict.outcome for verdict in verdicts] == ["ship"] * 20
    assert len(api.requests) == 80
    assert 1 < max(alive) <= MAX_PROCESSES
    assert not seats()
    for run in store.runs():
        events = [json.loads(line)["event"] for line in (run.folder / store.LOG).open()]
        assert (events.count("replied"), events[-1]) == (4, "concluded")
