"""A loopback OpenAI server: the Responses API for Codex, and Chat Completions.

It takes the responses of `support.messages_api`, so one scripted model serves every back end:

    def model(request):
        if not request.tool_results:
            return shell("cat plan.md")
        return structured({"found": request.tool_results[0]})

    with OpenAIAPI(model) as server:
        configure_codex(server.url)
"""

import json
import os
import shutil
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from support.messages_api import MessagesAPI, Response, _Handler, error, text

needs_codex = pytest.mark.skipif(
    not shutil.which("codex"), reason="the Codex CLI is not on PATH: npm install -g @openai/codex"
)


def configure_codex(url, settings="", env=os.environ):
    """Point the Codex in `env` at a server. `settings` is more TOML for the top of the file."""
    Path(env["CODEX_HOME"], "config.toml").write_text(
        f"""model_provider = "loopback"
{settings}
[analytics]
enabled = false
[model_providers.loopback]
name = "loopback"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
supports_standalone_web_search = true
"""
    )


def _text(content):
    return content if isinstance(content, str) else "\n".join(p.get("text", "") for p in content)


@dataclass(frozen=True)
class Request:
    path: str
    raw: str = field(repr=False)
    body: dict = field(repr=False)
    headers: dict = field(repr=False)  # names in lower case
    arrived: float = field(default_factory=time.monotonic)

    @property
    def items(self):
        return self.body.get("messages") or self.body.get("input", [])

    def said(self, *roles):
        return [
            _text(i["content"]) for i in self.items if i.get("role") in roles and "content" in i
        ]

    @property
    def model(self):
        return self.body["model"]

    @property
    def system(self):
        return "\n".join(self.said("system", "developer"))

    @property
    def user(self):
        """All that the user has said so far, earlier turns of a thread included."""
        return "\n".join(self.said("user"))

    @property
    def prompt(self):
        """What the user said last."""
        return self.said("user")[-1]

    @property
    def tool_results(self):
        """The output of each tool call in this turn, as text."""
        start = max(n for n, item in enumerate(self.items) if item.get("role") == "user")
        return [_text(item["output"]) for item in self.items[start:] if "output" in item]

    @property
    def schema(self):
        chat = self.body.get("response_format", {}).get("json_schema")
        return (chat or self.body.get("text", {}).get("format", {})).get("schema")

    @property
    def is_structured(self):
        return self.schema is not None

    @property
    def is_search(self):
        """Whether this is the side request that follows `search(...)`: give `search_results`."""
        return self.path.endswith("/search")


def script(javascript):
    """Codex's models call every tool from JavaScript, and see what it passes to `text()`."""
    return Response(({"type": "script", "input": javascript},))


def shell(command):
    arguments = json.dumps({"cmd": command, "max_output_tokens": 15_000})
    return script(f"text((await tools.exec_command({arguments})).output)")


def search(query):
    return script(f"text(await tools.web__run({json.dumps({'search_query': [{'q': query}]})}))")


def _words(block):
    return block["text"] if "text" in block else json.dumps(block["data"], ensure_ascii=False)


def _tokens(request, response):
    """Input, output and cached. Unless the script sets it, input is as long as the request."""
    usage, scripted = response.usage, response.usage != Response().usage
    sent = usage["input_tokens"] if scripted else len(request.raw) // 3
    cached = usage.get("cache_read_input_tokens", 0)
    return sent + cached, usage["output_tokens"], cached


def _item(block):
    if block["type"] == "script":
        call = {"call_id": f"call_{uuid.uuid4().hex}", "name": "exec", "input": block["input"]}
        return {"type": "custom_tool_call", **call}
    content = [{"type": "output_text", "text": _words(block)}]
    return {"type": "message", "role": "assistant", "content": content}


def _responses_events(request, response):
    head = {"id": f"resp_{uuid.uuid4().hex}", "model": response.model or request.model}
    yield {"type": "response.created", "response": head}
    if response.fault:
        return
    if response.stop_reason == "max_tokens":
        details = {"incomplete_details": {"reason": "max_output_tokens"}}
        yield {"type": "response.incomplete", "response": head | details}
        return
    items = [_item(block) for block in response.content]
    if response.stop_reason == "refusal":
        refused = [{"type": "refusal", "refusal": "I can't help with that."}]
        items = [{"type": "message", "role": "assistant", "content": refused}]
    for item in items:
        yield {"type": "response.output_item.done", "item": item}
    sent, received, cached = _tokens(request, response)
    usage = {
        "input_tokens": sent,
        "input_tokens_details": {"cached_tokens": cached},
        "output_tokens": received,
        "total_tokens": sent + received,
    }
    yield {"type": "response.completed", "response": head | {"usage": usage}}


def _chat_events(request, response):
    head = {"object": "chat.completion.chunk", "model": response.model or request.model}
    delta = {"content": "".join(map(_words, response.content))}
    if response.stop_reason == "refusal":
        delta = {"refusal": "I can't help with that."}
    yield head | {"choices": [{"index": 0, "delta": delta}]}
    if response.fault:
        return
    finish = "length" if response.stop_reason == "max_tokens" else "stop"
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}
    sent, received, cached = _tokens(request, response)
    usage = {
        "prompt_tokens": sent,
        "prompt_tokens_details": {"cached_tokens": cached},
        "completion_tokens": received,
    }
    if "cost" in response.usage:
        usage["cost"] = response.usage["cost"]
    yield head | {"choices": [], "usage": usage}


class _OpenAIHandler(_Handler):
    def do_GET(self):
        if self.path != "/v1/models":
            self.fail(error(426 if self.headers["upgrade"] else 404))  # 426: no WebSockets here
        elif isinstance(self.server.served, Response):
            self.fail(self.server.served)
        else:
            self.send_json(200, {"data": [{"id": name} for name in self.server.served]})

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"])).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path.partition("?")[0], raw, json.loads(raw), headers)
        response = self.server.respond(request)
        self.pause(response.delay)
        if response.status != 200:
            self.fail(response)
        elif request.is_search:
            hits = [
                {"type": "text_result", "url": h["url"]} for h in response.content[1]["content"]
            ]
            self.send_json(200, {"output": json.dumps(hits), "results": hits})
        else:
            events = _chat_events if "messages" in request.body else _responses_events
            self.send_events(events(request, response), response.fault)

    def send_events(self, events, fault):
        self.begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in events:
            chunk = f"data: {json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        if fault == "stall":
            self.pause(None)
        if fault:
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def fail(self, response):
        detail = {"message": response.message, "type": "invalid_request_error", "code": None}
        if "too long" in response.message:
            message = "Your input exceeds the context window of this model."
            detail |= {"message": message, "code": "context_length_exceeded"}
        self.send_json(response.status, {"error": detail}, **response.headers)


class OpenAIAPI(MessagesAPI):
    """A context manager. `served` is what /v1/models gives: names, or an `error(...)`."""

    def __init__(self, model=lambda request: text("OK"), served=("local-model",)):
        super().__init__(model)
        self.RequestHandlerClass = _OpenAIHandler
        self.served = served
