"""Chat Completions at OpenAI, or at any server that speaks it. A seat has no tools."""

import json
import os
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from loyal_critic.backends import blocks, prices
from loyal_critic.backends.direct import Direct
from loyal_critic.backends.faults import Fault, Meter, http_fault
from loyal_critic.backends.payers import host_of
from loyal_critic.core.calls import Call, CallFailed, Cause, Payer, Reply, Usage

if TYPE_CHECKING:
    from openai import AsyncOpenAI
    from openai.types import CompletionUsage

_WHO = "The OpenAI endpoint"
_ADVICE: dict[Cause, str] = {
    "auth": "Set OPENAI_API_KEY to a valid key for this endpoint.",
    "missing": "Check the model's name, and that OPENAI_BASE_URL ends as it should (often /v1).",
    "connection": "Check OPENAI_BASE_URL and that the server is up, then resume.",
    "timeout": "Resume with a longer --timeout: it includes any wait in a local server's queue.",
    "context": (
        "Send less, or give the model a longer context"
        " (llama-server: --ctx-size; Ollama: OLLAMA_CONTEXT_LENGTH)."
    ),
}
_BAD_STOPS: dict[str, tuple[Cause, str]] = {
    "": ("connection", "the reply was cut short"),
    "length": ("context", "the reply was cut at the length limit"),
    "content_filter": ("refusal", "a content filter stopped the reply"),
    "error": ("overloaded", "the provider failed midway through the reply"),
}
# Each takes a token or more. Scripts without spaces count one for every two characters.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")


class OpenAIBackend(Direct["AsyncOpenAI"]):
    def __init__(self) -> None:
        super().__init__(_connect, _WHO, _ADVICE)

    async def check(self, project: str = "") -> None:
        client = await self._open()
        import openai

        try:
            await client.models.list(timeout=5)
        except (openai.PermissionDeniedError, openai.APITimeoutError, ValueError, AttributeError):
            pass  # it may hide its list, or give a web page in its place, and still answer calls
        except openai.OpenAIError as error:
            if (fault := _fault(client, error)).cause in ("auth", "connection"):
                raise fault.failure(_WHO, _ADVICE) from None

    async def _attempt(self, call: Call, meter: Meter) -> Reply:
        client = await self._open()
        import httpx2
        import openai

        meter.usage = Usage()
        try:
            return await _stream(client, call, meter)
        except (openai.OpenAIError, httpx2.TransportError) as error:
            unreached = isinstance(error.__cause__, httpx2.ConnectError)
            if unreached or isinstance(error, openai.APIStatusError):
                meter.usage = prices.FREE
            raise _fault(client, error) from None
        except json.JSONDecodeError:
            raise Fault("connection", "the reply was not a Chat Completions stream") from None


def payer(project: str) -> Payer:
    url, key = _endpoint()
    account = "the API key in OPENAI_API_KEY" if key else "no account"
    return Payer("openai", account, host_of(url) or "api.openai.com")


def _endpoint() -> tuple[str, str]:
    """Its address and key. Either may be empty."""
    return os.getenv("OPENAI_BASE_URL", "").strip(), os.getenv("OPENAI_API_KEY", "").strip()


def _connect() -> "AsyncOpenAI":
    try:
        import openai
    except ImportError:
        install = 'The openai back end is not installed. In the checkout: pip install ".[openai]"'
        raise CallFailed("missing", install) from None
    url, key = _endpoint()
    if not url and not key:
        unset = "Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own."
        raise CallFailed("auth", f"The openai back end has no key. {unset}")
    if url and not re.match(r"https?://[^/]", url, re.I):
        raise CallFailed("connection", "OPENAI_BASE_URL must begin with http:// or https://.")
    return openai.AsyncOpenAI(
        base_url=url or f"{prices.OPENAI}/v1",
        api_key=key or "none",
        max_retries=0,
        timeout=openai.Timeout(None, connect=10),  # a queued call is silent until its turn
    )


def _fault(client: "AsyncOpenAI", error: Exception) -> Fault:
    import openai

    if isinstance(error, openai.APIStatusError):
        return http_fault(error.status_code, error.body, error.response.headers)
    if isinstance(error, openai.APIError) and error.body:  # sent midway through the reply
        code = str(error.code)
        return http_fault(int(code) if code.isdigit() else 500, error.body, {})
    host = client.base_url.netloc.decode()
    return Fault("connection", f"the connection to {host} failed: {error.__cause__ or error}")


async def _stream(client: "AsyncOpenAI", call: Call, meter: Meter) -> Reply:
    import openai

    url, model = str(client.base_url), call.setting.model
    system, schema = call.setting.system, call.setting.schema
    if client.base_url.host != "api.openai.com":
        # Other servers turn the schema into a grammar, and never show it to the model.
        shown = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
        system += f"\n\nAnswer in JSON that follows this schema: {shown}"
    if client.base_url.scheme == "http":  # self-hosted; hosted ones refuse half of its keywords
        schema = call.narrow or schema
    content = blocks.for_chat(call.prompt, call.setting.pictures)
    stream = await client.chat.completions.create(
        model=model,
        messages=[{"role": "system", "content": system}, {"role": "user", "content": content}],
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "answer", "schema": schema, "strict": True},
        },
        reasoning_effort=call.setting.effort or openai.omit,
        stream=True,
        stream_options={"include_usage": True},
    )
    text, refusal, stop = "", "", ""
    try:
        async with stream:
            async for chunk in stream:
                model = chunk.model or model
                if chunk.usage:
                    meter.usage = _usage(url, model, chunk.usage)
                for choice in chunk.choices or []:
                    stop = choice.finish_reason or stop
                    if choice.delta:
                        text += choice.delta.content or ""
                        refusal += choice.delta.refusal or ""
    finally:
        if not (stop or meter.usage.input_tokens):  # the count comes only at the end
            sent = prices.tokens_in(len(system) + len(call.prompt))
            meter.usage = prices.priced(url, model, sent, prices.tokens_in(len(text)))
    if refusal:
        raise Fault("refusal", f"the model refused: {refusal}")
    if stop in _BAD_STOPS:
        raise Fault(*_BAD_STOPS[stop])
    if truncated(f"{system}\n{call.prompt}", read := meter.usage.input_tokens):
        raise Fault("context", f"the server cut the prompt to {read:,} tokens without saying so")
    return Reply(text, model, saw_pictures=bool(call.setting.pictures))


def truncated(prompt: str, tokens: int) -> bool:
    """Whether a server that counted this many tokens cannot have read the whole prompt."""
    if not tokens:
        return False
    too_few = tokens < 0.8 * len(_WORD.findall(prompt))
    # A context is nearly always a power of two, and a cut prompt fills it to within a few tokens.
    brimful = any(abs(tokens - 2**n) <= 2 for n in range(11, 18)) and len(prompt) > 4 * tokens
    return too_few or brimful


def _usage(url: str, model: str, counted: "CompletionUsage") -> Usage:
    details = counted.prompt_tokens_details
    cached = (details and details.cached_tokens) or 0
    sent, received = counted.prompt_tokens or 0, counted.completion_tokens or 0
    usage = prices.priced(url, model, sent, received, cached)
    billed = getattr(counted, "cost", None)  # OpenRouter's own figure
    return replace(usage, cost_usd=float(billed)) if isinstance(billed, int | float) else usage
