"""Who pays for a back end's calls, and where they go. Finding out spends nothing."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable
from urllib.parse import urlsplit

from loyal_critic.core.calls import HOST_ACCOUNT, CallFailed, Payer, split_model
from loyal_critic.core.errors import BadInput


def of(models: Iterable[str], project: str) -> tuple[Payer, ...]:
    """Raises BadInput where settings leave it in doubt."""
    finders = {
        "claude": _claude,
        "host": _subagents,
        "anthropic": _anthropic,
        "codex": _codex,
        "openai": _openai,
    }
    names = dict.fromkeys(split_model(model)[0] for model in models)
    try:
        return tuple(finders[name](project) for name in names if name in finders)
    except CallFailed as failure:
        raise BadInput(failure.detail) from None


def _claude(project: str) -> Payer:
    from loyal_critic.backends.claude.route import find

    route = find(project)
    where = _host(route.url) or route.provider or "api.anthropic.com"
    if route.barred:
        return Payer("claude", HOST_ACCOUNT, where)
    if route.provider:
        return Payer("claude", f"your {route.provider} account", where)
    if route.env.get("ANTHROPIC_AUTH_TOKEN"):
        return Payer("claude", "the token in ANTHROPIC_AUTH_TOKEN", where)
    if route.env.get("ANTHROPIC_API_KEY"):
        return Payer("claude", "the API key in ANTHROPIC_API_KEY", where)
    if route.settings.get("apiKeyHelper"):
        return Payer("claude", "the key from your apiKeyHelper", where)
    match _stored_sign_in(route.env):
        case {"apiKeySource": str()}:
            return Payer("claude", "the Console account that you signed in to", where)
        case {"subscriptionType": str(plan)}:
            return Payer("claude", f"your Claude {plan.title()} subscription", where, plan=True)
        case {"authMethod": "claude.ai" | "oauth_token"}:
            return Payer("claude", "your Claude subscription", where, plan=True)
        case {"loggedIn": False} if not route.hosted:
            return Payer("claude", "nobody yet (not signed in)", where)
    return Payer("claude", HOST_ACCOUNT, where)


def _subagents(project: str) -> Payer:
    return Payer(backend="host", account=HOST_ACCOUNT, endpoint=_claude(project).endpoint)


def has_stored_sign_in(env: dict[str, str]) -> bool:
    """Whether there is one besides a token in the environment."""
    others = {name: value for name, value in env.items() if name != "CLAUDE_CODE_OAUTH_TOKEN"}
    status = _stored_sign_in(others)
    return isinstance(status, dict) and status.get("loggedIn") is True


def _stored_sign_in(env: dict[str, str]) -> object:
    """The client is asked, since its credentials are not ours to read."""
    from loyal_critic.backends.claude import client

    try:
        with tempfile.TemporaryDirectory(prefix="loyal-critic-") as nowhere:
            done = subprocess.run(
                [client.client_path(), *client.ISOLATION, "auth", "status"],
                cwd=nowhere,
                env=client.environment(env),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=client.CHECK_TIMEOUT,
            )
        return json.loads(done.stdout)
    except (CallFailed, OSError, ValueError, subprocess.TimeoutExpired):
        return None  # the back end's check reports the cause


def _anthropic(project: str) -> Payer:
    where = _host(os.environ.get("ANTHROPIC_BASE_URL", "")) or "api.anthropic.com"
    named = (name for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN") if os.environ.get(name))
    return Payer("anthropic", next((f"the key in {n}" for n in named), "your API account"), where)


def _openai(project: str) -> Payer:
    where = _host(os.environ.get("OPENAI_BASE_URL", "")) or "api.openai.com"
    keyed = os.environ.get("OPENAI_API_KEY", "").strip()
    return Payer("openai", "the API key in OPENAI_API_KEY" if keyed else "no account", where)


def _codex(project: str) -> Payer:
    from loyal_critic.backends.codex.home import Home

    home = Home()
    url = home.provider.get("base_url") or home.config.get("openai_base_url", "")
    where = _host(url) or home.config.get("model_provider", "OpenAI")
    if not home.uses_sign_in:
        return Payer("codex", "the provider in Codex's config.toml", where)
    if home.env.get("CODEX_API_KEY"):
        return Payer("codex", "the API key in CODEX_API_KEY", where)
    return Payer("codex", "the account of `codex login`", where)


def _host(url: str) -> str:
    """Verdicts get shared, and the rest of an address can hold a password."""
    try:
        return urlsplit(url.strip() if "//" in url else f"//{url}").netloc.rpartition("@")[2]
    except ValueError:
        return "an address that is not valid"
