"""Claude Code's reports of a retry or a failed result, as faults."""

from typing import TYPE_CHECKING, Any

from loyal_critic.backends.faults import Fault, cause_of
from loyal_critic.core.calls import CallFailed, Usage

if TYPE_CHECKING:
    from claude_agent_sdk import ResultMessage

SIGN_IN = "Set ANTHROPIC_API_KEY to a valid key, or sign in with `claude auth login`."

# The client's own advice, after these marks, is for someone at its prompt.
_ADVICE_MARKS = (
    " · Please run",
    ". To configure",
    ". This is a server",
    ". Check the",
    ". Accumulated",
    "\n",
)


def failure(fault: Fault, usage: Usage | None = None) -> CallFailed:
    return fault.failure("Claude Code", {"auth": SIGN_IN}, usage)


def of_retry(retry: dict[str, Any]) -> Fault:
    """What the client is about to try again."""
    if status := retry.get("error_status"):
        return Fault(cause_of(status, name=retry.get("error")), f"the API answered {status}")
    return Fault("connection", "the API could not be reached, or its reply broke off")


def of_result(result: "ResultMessage", error: str | None) -> Fault:
    if result.stop_reason == "refusal":
        return Fault("refusal", "the model refused to answer")
    if result.terminal_reason in ("prompt_too_long", "blocking_limit"):
        return Fault("context", "the prompt is too long for the model")
    if result.subtype == "error_max_turns":
        return Fault("invalid", "the model kept calling tools and never answered")
    said = result.result or "; ".join(result.errors or [result.subtype])
    for mark in _ADVICE_MARKS:
        said = said.partition(mark)[0]
    return Fault(cause_of(result.api_error_status, name=error), said)
