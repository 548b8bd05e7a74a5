"""The true cause of each way that the client fails, and what the user can do about it."""

from typing import TYPE_CHECKING

from loyal_critic.core.calls import Cause

if TYPE_CHECKING:
    from claude_agent_sdk import ResultMessage

BY_STATUS: dict[int | None, Cause] = {
    401: "auth",
    403: "auth",
    404: "missing",
    408: "timeout",
    413: "context",
    429: "rate_limit",
}
BY_ERROR: dict[str | None, Cause] = {
    "authentication_failed": "auth",
    "billing_error": "other",
    "max_output_tokens": "context",
    "model_not_found": "missing",
    "overloaded": "overloaded",
    "rate_limit": "rate_limit",
    "server_error": "connection",  # with no status, no server answered
}
ADVICE: dict[Cause, str] = {
    "auth": "Set ANTHROPIC_API_KEY to a valid key, or sign in with `claude auth login`.",
    "missing": "Name another model with --model or --judge.",
    "rate_limit": "That is a rate limit: wait for it to reset, then resume.",
    "overloaded": "The service is overloaded or down: resume in a few minutes.",
    "connection": "Check the network, and any proxy or gateway, then resume.",
    "timeout": "Resume, with a longer --timeout if it happens again.",
    "refusal": "Reword the question, or name another model with --model or --judge.",
    "context": "Give fewer or smaller exhibits, or name a model with a larger context.",
    "invalid": "Resume, or name another model with --model or --judge.",
}


def cause_of(status: int | None, error: str | None) -> Cause:
    if status and status >= 500:
        return "overloaded"
    return BY_STATUS.get(status) or BY_ERROR.get(error, "other")


def advise(cause: Cause, what_happened: str) -> str:
    return f"{what_happened.rstrip('.')}. {ADVICE.get(cause, '')}".rstrip()


def explain(result: "ResultMessage", error: str | None) -> tuple[Cause, str]:
    # The client's own advice, after these marks, is for someone at its prompt.
    said = result.result or "; ".join(result.errors or [result.subtype])
    for mark in (
        " · Please run",
        ". To configure",
        ". This is a server",
        ". Check the",
        ". Accumulated",
        "\n",
    ):
        said = said.partition(mark)[0]

    cause = cause_of(result.api_error_status, error)
    if result.stop_reason == "refusal":
        cause, said = "refusal", "The model refused to answer"
    elif result.terminal_reason in ("prompt_too_long", "blocking_limit"):
        cause, said = "context", "The prompt is too long for the model"
    elif result.subtype == "error_max_turns":
        cause, said = "invalid", "The model kept calling tools and never answered"
    return cause, advise(cause, said)
