"""What tokens cost at list price, where the provider and the model are both known."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from loyal_critic.core.calls import Price, Usage, backend_of, split_model

ANTHROPIC = "https://api.anthropic.com"
OPENAI = "https://api.openai.com"
FREE = Usage(cost_usd=0.0)  # a request that was turned away before any work
ALIASES = {"opus": "claude-opus-5-6", "sonnet": "claude-sonnet-5-6", "haiku": "claude-haiku-5-5"}


def priced(
    url: str, model: str, sent: int, received: int, cached: int = 0, stored: int = 0
) -> Usage:
    """`sent` includes the tokens that were read from the cache, and those stored in it."""
    import genai_prices

    try:
        tokens = genai_prices.Usage(
            input_tokens=sent,
            output_tokens=received,
            cache_read_tokens=cached,
            cache_write_tokens=stored,
        )
        cost = float(genai_prices.calc_price(tokens, model, provider_api_url=url).total_price)
    except (LookupError, ValueError):
        return Usage(sent, received, cached)
    return Usage(sent, received, cached, cost or None)  # 0: listed, but with no price


def tokens_in(characters: int) -> int:
    """An estimate, for a reply that breaks off before its tokens are counted."""
    return round(characters / 3.5)


def of_message(model: str, tokens: Mapping[str, Any], written: int = 0) -> Usage:
    """From the Messages API's counts. `written` is the characters that it has yet to count."""
    cached = tokens.get("cache_read_input_tokens") or 0
    stored = tokens.get("cache_creation_input_tokens") or 0
    sent = (tokens.get("input_tokens") or 0) + cached + stored
    received = (tokens.get("output_tokens") or 0) + tokens_in(written)
    return priced(ANTHROPIC, model, sent, received, cached, stored)


@cache
def listed(model: str) -> Price:
    """For an estimate. A model that is not listed is taken for one of its family, or for Sonnet."""
    name = split_model(model)[1]
    url = OPENAI if backend_of(model).vendor == "openai" else ANTHROPIC
    family = next((full for alias, full in ALIASES.items() if alias in name), ALIASES["sonnet"])
    if not priced(url, name, 1000, 0).cost_usd:
        url, name = ANTHROPIC, family
    thousands = ((1000, 0, 0), (0, 1000, 0), (1000, 0, 1000))  # a million could reach a dearer tier
    return Price(*(round(1000 * (priced(url, name, *n).cost_usd or 0), 6) for n in thousands))


def total(attempts: Sequence[Usage]) -> Usage:
    """The bill for one call. An attempt of unknown cost does not hide a known one."""
    known = sum(usage.cost_usd or 0.0 for usage in attempts)
    unknown = any(usage.cost_usd is None for usage in attempts)
    return Usage(
        sum(usage.input_tokens for usage in attempts),
        sum(usage.output_tokens for usage in attempts),
        sum(usage.cached_tokens for usage in attempts),
        None if unknown and not known else known,
    )
