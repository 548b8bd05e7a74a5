"""The Messages API, called directly. With no tools, a seat sees only what it is sent."""

import os
from typing import TYPE_CHECKING, Any

from loyal_critic.backends import blocks, prices
from loyal_critic.backends.direct import Direct
from loyal_critic.backends.faults import Fault, Meter, http_fault
from loyal_critic.backends.payers import host_of
from loyal_critic.core.calls import Call, CallFailed, Cause, Payer, Reply, Usage

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic
    from anthropic.types import OutputConfigParam

MAX_TOKENS = 32_000  # thinking included

_ADVICE: dict[Cause, str] = {"auth": "Set ANTHROPIC_API_KEY to a valid key."}
_BAD_STOPS: dict[str, tuple[Cause, str]] = {
    "": ("connection", "the reply was cut short"),
    "refusal": ("refusal", "the model refused to answer"),
    "max_tokens": ("context", f"the reply passed its limit of {MAX_TOKENS:,} tokens"),
    "model_context_window_exceeded": ("context", "the reply ran past the model's context"),
}
_STATUS_IN_STREAM = {"rate_limit_error": 429, "invalid_request_error": 400}


class AnthropicBackend(Direct["AsyncAnthropic"]):
    def __init__(self) -> None:
        super().__init__(_connect, "Anthropic", _ADVICE)

    async def check(self, project: str = "") -> None:
        await self._open()

    async def _attempt(self, call: Call, meter: Meter) -> Reply:
        client = await self._open()
        import anthropic
        import httpx2

        meter.usage = Usage()
        try:
            return await _stream(client, call, meter)
        except anthropic.APIStatusError as error:
            status = error.status_code
            if status == 200:  # an error event, midway through the reply
                status = _STATUS_IN_STREAM.get(error.type or "", 529)
            else:
                meter.usage = prices.FREE
            raise http_fault(status, error.body, error.response.headers) from None
        except (anthropic.APIConnectionError, httpx2.TransportError) as error:
            if isinstance(error.__cause__, httpx2.ConnectError):
                meter.usage = prices.FREE
            said = f"the connection to {client.base_url.host} failed: {error.__cause__ or error}"
            raise Fault("connection", said) from None
        except anthropic.AnthropicError as error:
            raise Fault("other", str(error)) from None


def payer(project: str) -> Payer:
    where = host_of(os.environ.get("ANTHROPIC_BASE_URL", "")) or "api.anthropic.com"
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        if os.environ.get(name):
            return Payer("anthropic", f"the key in {name}", where)
    return Payer("anthropic", "your API account", where)


def _connect() -> "AsyncAnthropic":
    import anthropic

    try:
        client = anthropic.AsyncAnthropic(
            max_retries=0, timeout=anthropic.Timeout(None, connect=10)
        )
    except anthropic.AnthropicError as error:
        raise Fault("auth", str(error)).failure("Anthropic", _ADVICE) from None
    if not (client.api_key or client.auth_token or client.credentials):
        raise CallFailed("auth", "The anthropic back end has no key. Set ANTHROPIC_API_KEY.")
    return client


async def _stream(client: "AsyncAnthropic", call: Call, meter: Meter) -> Reply:
    setting = call.setting
    model = prices.ALIASES.get(setting.model, setting.model)
    output: OutputConfigParam = {"format": {"type": "json_schema", "schema": setting.schema}}
    if setting.effort:
        output["effort"] = setting.effort
    stream = await client.messages.create(
        model=model,
        max_tokens=MAX_TOKENS,
        system=[{"type": "text", "text": setting.system, "cache_control": {"type": "ephemeral"}}],
        messages=[{"role": "user", "content": blocks.for_messages(call.prompt, setting.pictures)}],
        output_config=output,
        stream=True,
    )
    text, stop = "", ""
    tokens: dict[str, Any] = {}
    written = 0
    try:
        async with stream:
            async for event in stream:
                if event.type == "message_start":
                    model, tokens = event.message.model, event.message.usage.to_dict()
                elif event.type == "content_block_delta" and event.delta.type == "text_delta":
                    text += event.delta.text
                    written += len(event.delta.text)
                elif event.type == "content_block_delta" and event.delta.type == "thinking_delta":
                    written += len(event.delta.thinking)
                elif event.type == "message_delta":
                    stop, written = event.delta.stop_reason or "", 0
                    tokens |= event.usage.to_dict(exclude_none=True)
    finally:
        if tokens:
            meter.usage = prices.of_message(model, tokens, written)
    if stop in _BAD_STOPS:
        raise Fault(*_BAD_STOPS[stop])
    return Reply(text, model, saw_pictures=bool(setting.pictures))
