"""A loopback Anthropic Messages server, whose model is a Python function.

    def test_a_seat_reads_before_it_answers(api):
        def model(request):
            if not request.tool_results:
                return tool_call("Read", file_path="plan.md")
            return structured({"found": request.tool_results[0].text}).after(0.5)

        api.model = model

An exception in the model, a failed assertion too, is raised again when the server closes.
So is a call to a tool that the request did not offer, since a real model makes none.
"""

import json
import select
import socket
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STRUCTURED_TOOL = "StructuredOutput"  # how Claude Code asks for JSON
ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _text(content):
    return "\n".join(block["text"] for block in _blocks(content) if block["type"] == "text")


@dataclass(frozen=True)
class ToolResult:
    name: str
    input: dict
    text: str
    is_error: bool


@dataclass(frozen=True)
class Request:
    raw: str = field(repr=False)
    body: dict = field(repr=False)
    headers: dict = field(repr=False)  # names in lower case
    arrived: float = field(default_factory=time.monotonic)

    @property
    def model(self):
        return self.body["model"]

    @property
    def system(self):
        return _text(self.body.get("system"))

    @property
    def user(self):
        """All that the user has said so far, without tool results."""
        return "\n".join(_text(m["content"]) for m in self.body["messages"] if m["role"] == "user")

    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", [])]

    @property
    def tool_results(self):
        """Every result in the conversation, in the order of the calls."""
        blocks = [b for message in self.body["messages"] for b in _blocks(message["content"])]
        results = {b["tool_use_id"]: b for b in blocks if b["type"] == "tool_result"}
        return [
            ToolResult(b["name"], b["input"], _text(r.get("content")), bool(r.get("is_error")))
            for b in blocks
            if b["type"] == "tool_use" and (r := results.get(b["id"]))
        ]

    @property
    def schema(self):
        """The JSON Schema that the answer must follow, or None."""
        for tool in self.body.get("tools", []):
            if tool["name"] == STRUCTURED_TOOL:
                return tool["input_schema"]
        return (self.body.get("output_config", {}).get("format") or {}).get("schema")

    @property
    def is_structured(self):
        return self.schema is not None

    @property
    def is_search(self):
        """Whether this is the side request in which Claude Code's WebSearch tool searches."""
        return "web_search" in self.tools


@dataclass(frozen=True)
class Response:
    content: tuple = ()
    stop_reason: str = "end_turn"
    status: int = 200
    message: str = ""  # of an error
    headers: dict = field(default_factory=dict)
    fault: str = ""  # "cut" or "stall", midway through the reply
    delay: float = 0
    model: str = ""  # empty: the one asked for
    usage: dict = field(default_factory=lambda: {"input_tokens": 100, "output_tokens": 20})
    forced: tuple = ()  # tools that are called whether or not they were offered

    def after(self, seconds):
        return replace(self, delay=seconds)

    def by(self, model):
        return replace(self, model=model)

    def using(self, **tokens):
        """Set `input_tokens`, `output_tokens`, `cache_read_input_tokens` and the like."""
        return replace(self, usage=self.usage | tokens)

    def __add__(self, other):
        """One reply that holds both: `text("Let me look.") + tool_call(...) + tool_call(...)`."""
        return replace(
            other, content=self.content + other.content, forced=self.forced + other.forced
        )


def text(words):
    return Response(({"type": "text", "text": words},))


def tool_call(tool, /, **arguments):
    return Response(({"type": "tool_use", "name": tool, "input": arguments},), "tool_use")


def forced_call(tool, /, **arguments):
    """A call to a tool that was not offered, to show that the client refuses to run it."""
    return replace(tool_call(tool, **arguments), forced=(tool,))


def not_offered(request, response):
    called = {block["name"] for block in response.content if block["type"] == "tool_use"}
    return sorted(called - {*request.tools, *response.forced}) if called else []


def once_loaded(request, response):
    """This response, or first the search that loads the deferred tools which it calls."""
    if (missing := not_offered(request, response)) and "ToolSearch" in request.tools:
        return tool_call("ToolSearch", query=f"select:{','.join(missing)}")
    return response


def tool_calls(*calls):
    """Several calls in one turn, each a `tool_call(...)`."""
    return sum(calls, Response())


def structured(data):
    """JSON, in whichever way the request asks for it."""
    return Response(({"type": "structured", "data": data},))


def search_results(*urls):
    """The answer to a request that `is_search`, which follows `tool_call("WebSearch", query=)`."""
    use = {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}}
    hits = [
        {"type": "web_search_result", "url": url, "title": "A page", "encrypted_content": ""}
        for url in urls
    ]
    found = {"type": "web_search_tool_result", "tool_use_id": use["id"], "content": hits}
    return Response((use, found)).using(server_tool_use={"web_search_requests": 1})


def error(status, message="", retry_after=None):
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    return Response(status=status, message=message or f"Error {status}", headers=headers)


def too_long():
    return error(400, "prompt is too long: 1200000 tokens > 1000000 maximum")


def refusal():
    return Response(stop_reason="refusal")


def max_tokens(words='{"unfinished": "'):
    return replace(text(words), stop_reason="max_tokens")


def cut_stream():
    return replace(text("The first half"), fault="cut")


def stall():
    """Begin a reply, then stay silent until the client hangs up."""
    return replace(text("The first half"), fault="stall")


def in_turn(*responses):
    """A model that gives these responses in order, and then the last one for ever."""
    queue = iter(responses)
    return lambda request: next(queue, responses[-1])


def _message(request, response):
    content, stop_reason = [], response.stop_reason
    for block in response.content:
        if block["type"] == "structured" and STRUCTURED_TOOL in request.tools:
            block = {"type": "tool_use", "name": STRUCTURED_TOOL, "input": block["data"]}
            stop_reason = "tool_use"
        elif block["type"] == "structured":
            block = {"type": "text", "text": json.dumps(block["data"], ensure_ascii=False)}
        if block["type"] == "tool_use":
            block = {"id": f"toolu_{uuid.uuid4().hex}", **block}
        content.append(block)
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": response.model or request.model,
        "content": content,
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "usage": response.usage,
    }


def _events(message):
    opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield "message_start", {"message": message | opening}
    for index, block in enumerate(message["content"]):
        delta = None
        if "text" in block:
            block, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        elif "input" in block:
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            block = block | {"input": {}}
        yield "content_block_start", {"index": index, "content_block": block}
        if delta:
            yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    if message["stop_reason"] == "refusal":  # as a safety classifier's is
        ending["stop_details"] = {"type": "refusal", "category": "cyber"}
    yield "message_delta", {"delta": ending, "usage": message["usage"]}
    yield "message_stop", {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.sockets.add(self.connection)
        with suppress(OSError):  # a client may hang up at any time
            super().handle()
        self.server.sockets.discard(self.connection)

    def log_message(self, *args):
        pass

    def do_GET(self):
        self.fail(error(404))

    def do_HEAD(self):
        self.begin(200, {"content-length": "0"})

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"])).decode()
        path = self.path.partition("?")[0]
        if path.endswith("/messages/count_tokens"):
            self.send_json(200, {"input_tokens": len(raw) // 4})
        elif path.endswith("/v1/messages"):
            headers = {name.lower(): value for name, value in self.headers.items()}
            self.answer(Request(raw, json.loads(raw), headers))
        else:
            self.fail(error(404))

    def answer(self, request):
        response = self.server.respond(request)
        self.pause(response.delay)
        if response.status != 200:
            self.fail(response)
            return
        message = _message(request, response)
        if request.body.get("stream"):
            self.stream(message, response.fault)
        elif not response.fault:
            self.send_json(200, message)
        if response.fault == "stall":
            self.pause(None)
        self.close_connection |= bool(response.fault)

    def pause(self, seconds):
        """Sleep, but notice at once a client that hangs up."""
        if select.select([self.connection], [], [], seconds)[0]:
            raise ConnectionResetError

    def stream(self, message, fault):
        self.begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for kind, event in _events(message):
            if fault and kind == "content_block_stop":
                return
            chunk = f"event: {kind}\ndata: {json.dumps({'type': kind, **event})}\n\n".encode()
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def fail(self, response):
        detail = {"type": ERRORS.get(response.status, "api_error"), "message": response.message}
        self.send_json(response.status, {"type": "error", "error": detail}, **response.headers)

    def send_json(self, status, value, **headers):
        body = json.dumps(value).encode()
        headers |= {"content-type": "application/json", "content-length": str(len(body))}
        self.begin(status, headers)
        self.wfile.write(body)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


class MessagesAPI(ThreadingHTTPServer):
    """A context manager. `model` maps a Request to a Response, on many threads at once."""

    request_queue_size = 128

    def __init__(self, model=lambda request: text("OK")):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.sockets = set()
        self._raised = []

    @property
    def open_connections(self):
        return len(self.sockets)

    def respond(self, request):
        self.requests.append(request)
        try:
            response = self.model(request)
            assert not (missing := not_offered(request, response)), (
                f"{missing} not among {request.tools}. See `once_loaded` and `forced_call`."
            )
            return response
        except Exception as raised:
            self._raised.append(raised)
            return error(400, f"The scripted model raised {raised!r}")

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.shutdown()
        for connection in list(self.sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()
        if self._raised:
            raise self._raised[0]
