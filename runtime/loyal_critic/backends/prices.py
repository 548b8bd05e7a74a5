"""What tokens cost at list price, where the provider and the model are both known."""

from collections.abc import Sequence

from loyal_critic.core.calls import Usage

ANTHROPIC = "https://api.anthropic.com"
OPENAI = "https://api.openai.com"
FREE = Usage(cost_usd=0.0)  # a request that was turned away before any work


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
