"""A seat that is the host's subagent gets the matter's images with its task."""

import os

from loyal_critic import store
from loyal_critic.store import results
from support.claude_code import headless
from support.documents import png
from support.grill import project
from support.host import Host, is_seat, task_of
from support.plugin import place_plugin


def test_a_subagent_sees_the_images_and_the_lead_does_not(api, tmp_path):
    del os.environ["ANTHROPIC_API_KEY"]
    place_plugin()
    folder = project(tmp_path)
    (folder / "flow.png").write_bytes(png())
    api.model = Host(lambda _: ("review", {"files": ["plan.md", "flow.png"], "screen": True}))
    shown = headless("/debate", cwd=folder, env={"CLAUDE_CODE_OAUTH_TOKEN": "made-up"}).stdout
    run = store.find("last")
    assert results.result(run).status == "complete" and "not seen" not in shown
    (picture,) = run.read().matter.pictures
    working = [is_seat(request) and bool(task_of(request)) for request in api.requests]
    assert any(working) and [picture.data in request.raw for request in api.requests] == working
