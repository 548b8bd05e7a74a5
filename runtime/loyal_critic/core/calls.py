"""One call to one model, as every back end sees it."""

from dataclasses import field
from typing import Any, Literal

from loyal_critic.core.choices import Effort, Source
from loyal_critic.core.documents import Picture
from loyal_critic.core.value import Frozen

RECORDING = "recording"  # the model that answers when a script does
HOST_ACCOUNT = "Claude Code's own sign-in"

Cause = Literal[
    "auth",  # not signed in, or a rejected key
    "missing",  # the client, package or model is not there
    "rate_limit",
    "overloaded",
    "connection",  # unreachable, or a stream cut short
    "timeout",
    "refusal",
    "context",  # the prompt, or the reply, is longer than the model allows
    "invalid",  # an answer came, but not in the form asked for
    "other",
]


class Setting(Frozen):
    """All that is known of a call before its prompt, so that a seat can be started early.

    Calls with equal settings also share a cacheable prefix.
    """

    model: str  # without the back end's name; empty for the back end's own default
    system: str  # the ground rules and the matter
    schema: dict[str, Any]  # JSON Schema, inlined: objects are closed and all keys required
    source: Source = "none"
    project: str = ""
    overflow: str = ""  # a folder of frozen exhibits
    denied: tuple[str, ...] = ()  # never readable; in the syntax of Claude Code's Read(...) rules
    effort: Effort | None = None  # None: the model's usual
    # of the fields that a reply may omit, by path: "claims.fix"
    defaults: dict[str, Any] = field(default_factory=dict)
    pictures: tuple[Picture, ...] = ()  # they go before the prompt, in this order

    @property
    def readable_project(self) -> str:
        return self.project if self.source == "project" else ""

    @property
    def readable_overflow(self) -> str:
        return self.overflow if self.source != "web" else ""


class Call(Frozen):
    key: str  # unique in its run: "1/opening/red-team"
    setting: Setting
    prompt: str  # the role and the task
    timeout: float  # seconds, for the whole call
    thread: str | None = None  # None: keep nothing; "": begin a thread; else continue that one
    narrow: dict[str, Any] | None = None  # the schema with this call's ids; for a grammar only


class Usage(Frozen):
    input_tokens: int = 0  # cached ones included
    output_tokens: int = 0
    cached_tokens: int = 0
    cost_usd: float | None = None  # None: unknown, which is not the same as free


class Price(Frozen):
    """List prices, in dollars a million tokens."""

    input: float = 0.0
    output: float = 0.0
    cached: float = 0.0  # input that is read from the cache


class Payer(Frozen):
    """The account that one back end's calls draw on, and where they go."""

    backend: str
    account: str
    endpoint: str
    plan: bool = False  # a subscription: dollars measure the effort, and are not billed

    def __str__(self) -> str:
        unbilled = " (dollars are an estimate of effort, not a bill)" if self.plan else ""
        return f"{self.account}, at {self.endpoint}{unbilled}"


class Reply(Frozen):
    """What came back. The engine, not the back end, decides whether it is a valid answer."""

    text: str  # JSON if the model kept to the schema, else whatever it wrote
    model: str  # the one that really answered
    usage: Usage = Usage()
    urls: tuple[str, ...] = ()  # from this call's own search results
    read: tuple[str, ...] = ()  # names of the overflow files that it read whole
    thread: str | None = None
    subagent: bool = False  # of the user's own Claude Code, and so not isolated from it
    saw_pictures: bool = False  # the setting had some, and they reached the model


class CallFailed(Exception):
    """No reply. The detail gives the true cause and what to do about it."""

    def __init__(self, cause: Cause, detail: str, usage: Usage | None = None) -> None:
        super().__init__(detail)
        self.cause: Cause = cause
        self.detail = detail
        self.usage = usage or Usage(cost_usd=0.0)


class BackendKind(Frozen):
    """What is known of a back end without loading it."""

    class_name: str  # in backends/NAME, beside a function `payer`
    destination: str  # where its calls go, as a dry run says it
    has_tools: bool = True
    vendor: Literal["anthropic", "openai"] = "anthropic"  # whose list prices give its estimate


BACKENDS = {
    "claude": BackendKind("ClaudeBackend", "through Claude Code"),
    "host": BackendKind("HostBackend", "as a subagent of your Claude Code"),
    "anthropic": BackendKind("AnthropicBackend", "Anthropic's API", has_tools=False),
    "codex": BackendKind("CodexBackend", "through Codex", vendor="openai"),
    "openai": BackendKind(
        "OpenAIBackend", "the OpenAI-compatible endpoint", has_tools=False, vendor="openai"
    ),
    "scripted": BackendKind("ScriptedBackend", "a recording; nothing is sent"),
}


def split_model(model: str) -> tuple[str, str]:
    """A model is NAME, through Claude Code, or BACKEND:NAME. Plain `codex` is that back end."""
    backend, colon, name = model.partition(":")
    if colon and "." not in backend:  # a Bedrock id has a colon of its own, after dots
        return backend, name
    return ("codex", "") if model == "codex" else ("claude", model)


def backend_of(model: str) -> BackendKind:
    return BACKENDS[split_model(model)[0]]


def is_scripted(model: str) -> bool:
    return split_model(model)[0] == "scripted"


def has_tools(model: str) -> bool:
    """Whether a model can look anything up, or has only what its prompt holds."""
    return backend_of(model).has_tools
