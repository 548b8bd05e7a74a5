"""The account that pays for Claude Code's calls. Finding out spends nothing."""

import json
import subprocess
import tempfile

from loyal_critic.backends.claude import client, route
from loyal_critic.backends.payers import host_of
from loyal_critic.core.calls import HOST_ACCOUNT, CallFailed, Payer


def payer(project: str) -> Payer:
    found = route.find(project)
    where = host_of(found.url) or found.provider or "api.anthropic.com"
    if found.barred:
        return Payer("claude", HOST_ACCOUNT, where)
    if found.provider:
        return Payer("claude", f"your {found.provider} account", where)
    if found.env.get("ANTHROPIC_AUTH_TOKEN"):
        return Payer("claude", "the token in ANTHROPIC_AUTH_TOKEN", where)
    if found.env.get("ANTHROPIC_API_KEY"):
        return Payer("claude", "the API key in ANTHROPIC_API_KEY", where)
    if found.settings.get("apiKeyHelper"):
        return Payer("claude", "the key from your apiKeyHelper", where)
    match _stored_sign_in(found.env):
        case {"apiKeySource": str()}:
            return Payer("claude", "the Console account that you signed in to", where)
        case {"subscriptionType": str(plan)}:
            return Payer("claude", f"your Claude {plan.title()} subscription", where, plan=True)
        case {"authMethod": "claude.ai" | "oauth_token"}:
            return Payer("claude", "your Claude subscription", where, plan=True)
        case {"loggedIn": False} if not found.hosted:
            return Payer("claude", "nobody yet (not signed in)", where)
    return Payer("claude", HOST_ACCOUNT, where)


def has_stored_sign_in(env: dict[str, str]) -> bool:
    """Whether there is one besides a token in the environment."""
    others = {name: value for name, value in env.items() if name != "CLAUDE_CODE_OAUTH_TOKEN"}
    status = _stored_sign_in(others)
    return isinstance(status, dict) and status.get("loggedIn") is True


def _stored_sign_in(env: dict[str, str]) -> object:
    """The client is asked, since its credentials are not ours to read."""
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
