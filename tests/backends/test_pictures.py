"""Images reach the model through each real client, and a reply says whether they did."""

import asyncio
import importlib
import json
import os

import pytest

from loyal_critic.core.calls import Call, Setting
from loyal_critic.intake.documents.pictures import load
from support import messages_api as say
from support.documents import png
from support.messages_api import MessagesAPI
from support.openai_api import OpenAIAPI, configure_codex, needs_codex

SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
PICTURES = (load("a", png("red")), load("b", png("blue")))
BACKENDS = {
    "claude": ("ClaudeBackend", MessagesAPI, "claude-sonnet-5-6"),
    "anthropic": ("AnthropicBackend", MessagesAPI, "claude-sonnet-5-6"),
    "codex": ("CodexBackend", OpenAIAPI, "gpt-6.3-astra"),
    "openai": ("OpenAIBackend", OpenAIAPI, "local-model"),
}


def asked(name, respond, calls=1):
    """The last reply and all requests. Where a back end keeps a thread, later calls are in it."""
    class_name, server_class, model = BACKENDS[name]
    backend = getattr(importlib.import_module(f"loyal_critic.backends.{name}"), class_name)()
    setting = Setting(model, "Be fair.", SCHEMA, pictures=PICTURES)

    async def ask():
        thread = ""
        try:
            for _ in range(calls):
                reply = await backend.ask(Call("k", setting, "Judge.", 120, thread))
                thread = reply.thread
        finally:
            await backend.close()
        return reply

    with server_class(respond) as server:
        os.environ |= {"ANTHROPIC_BASE_URL": server.url, "OPENAI_BASE_URL": f"{server.url}/v1"}
        configure_codex(server.url)
        return asyncio.run(ask()), server.requests


@pytest.mark.parametrize(
    "name", ["claude", "anthropic", pytest.param("codex", marks=needs_codex), "openai"]
)
def test_images_arrive_in_order_before_the_prompt(name):
    reply, requests = asked(name, lambda _: say.structured({}), calls=1 + (name == "codex"))
    assert reply.saw_pictures and json.loads(reply.text) == {}
    for request in requests:
        places = [request.raw.rindex(part) for part in (*(p.data for p in PICTURES), '"Judge.')]
        assert places == sorted(places)


@pytest.mark.parametrize("name", ["claude", "openai"])
def test_a_model_that_refuses_images_is_never_said_to_have_seen_them(name):
    def respond(request):
        if PICTURES[0].data in request.raw:
            return say.error(400, "messages.0.content.0.image.source: Could not process image")
        return say.structured({})

    reply, requests = asked(name, respond)
    assert not reply.saw_pictures and len(requests) > 1
