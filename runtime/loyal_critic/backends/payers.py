"""Who pays for a back end's calls, and where they go. Finding out spends nothing."""

from collections.abc import Iterable
from importlib import import_module
from urllib.parse import urlsplit

from loyal_critic.core.calls import CallFailed, Payer, split_model
from loyal_critic.core.errors import BadInput


def of(models: Iterable[str], project: str) -> tuple[Payer, ...]:
    """Each back end's module says for itself. Raises BadInput where settings leave it in doubt."""
    names = dict.fromkeys(split_model(model)[0] for model in models)
    try:
        found = [import_module(f"{__package__}.{name}").payer(project) for name in names]
    except CallFailed as failure:
        raise BadInput(failure.detail) from None
    return tuple(filter(None, found))


def host_of(url: str) -> str:
    """Verdicts get shared, and the rest of an address can hold a password."""
    try:
        return urlsplit(url.strip() if "//" in url else f"//{url}").netloc.rpartition("@")[2]
    except ValueError:
        return "an address that is not valid"
