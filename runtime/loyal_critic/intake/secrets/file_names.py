"""Files that are secret by their name."""

import re
from functools import cache

_NAMES = """
    .env .env.* .env-* .env_* *.env .envrc .dev.vars .dev.vars.* .flaskenv
    *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx id_rsa id_dsa id_ecdsa id_ed25519
    .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials .vault-token .s3cfg
    credentials.json credentials.yaml credentials.yml credentials.toml credentials.ini
    credentials.csv .credentials .credentials.json *_credentials.json *-credentials.json
    client_secret*.json service-account*.json service_account*.json
    serviceaccount*.json *-firebase-adminsdk-*.json gha-creds-*.json *accesskeys*.csv
    *_credentials.csv rootkey.csv rclone.conf .boto .dockercfg
    secrets.json secrets.yaml secrets.yml secrets.toml secrets.ini .secrets
    *.tfstate *.tfstate.backup *.tfvars *.tfvars.json kubeconfig *.kubeconfig
    .git .git/** .ssh/** .gnupg/** .aws/** .azure/** .kube/config .docker/config.json
    .cargo/credentials .gem/credentials .config/gcloud/** .config/gh/hosts.yml
    .*_history .history .viminfo
    .claude.json .claude/settings.local.json .codex/auth.json
"""
BUILT_IN = tuple(f"//**/{name}" for name in _NAMES.split())  # as Claude Code's Read rules
TEMPLATES = (".env.example", ".env.sample", ".env.template", ".env.dist")
# What editors and file managers add to the name of a copy.
_COPY = re.compile(
    r"(?:~|#|(?: -)? copy(?: \d+)?| ?\(\d+\)| \d+|[._-](?:bak|backup|old|orig|save|sw[op]|tmp)\d*"
    r"|\.~?\d+~?)(?=(?:\.\w+)?$)|^#|^copy of "
)


def is_secret_name(name: str) -> bool:
    """Whether a path from the project's root is that of a well-known secret file, or a copy."""
    folder, _, file = name.lower().replace("\n", " ").rpartition("/")
    files = {"" if file in TEMPLATES else file}
    for _ in range(2):
        file = _COPY.sub("", file)
        files |= {file} - {*TEMPLATES}
    # A script or a package may have this name too, so it is no rule for the client.
    return "credentials" in files or any(
        _secret_names().search(f"/{folder}/{file or '-'}") for file in files
    )


@cache
def _secret_names() -> re.Pattern[str]:
    names = (re.escape(name.removesuffix("/**")).replace(r"\*", "[^/]*") for name in _NAMES.split())
    ends = ("/" if name.endswith("/**") else "$" for name in _NAMES.split())
    return re.compile("/(?:" + "|".join(map(str.__add__, names, ends)) + ")")
