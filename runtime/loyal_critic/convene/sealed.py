"""A run, sealed so that it can travel in its pull request's summary to a job with no stored runs.

A recheck reads only what has changed since, so whoever could write the earlier run could pass
anything. Artifacts, caches and comments are all open to the change's author. So the run is
encrypted and signed with a key made from a secret and the pull request's address, and dated by
GitHub's clock, which also dates each edit of the comment: an older seal put back does not match.
"""

import hashlib
import hmac
import lzma
import os
from base64 import urlsafe_b64encode
from dataclasses import replace
from typing import TYPE_CHECKING

from loyal_critic import __version__
from loyal_critic.core import overflow
from loyal_critic.core.entries import Changed, Renamed
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.events import Concluded, Started
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.value import from_json, to_json
from loyal_critic.github.conversation import Conversation
from loyal_critic.github.pulls import Address
from loyal_critic.intake import Project, current
from loyal_critic.intake.repository import copies
from loyal_critic.render import comments

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

SECRET = "LOYAL_CRITIC_RECHECK_KEY"
LEEWAY = 60  # seconds between a seal and the edit that posts it


def in_use() -> bool:
    return bool(os.environ.get(SECRET))


def seal(ledger: Ledger, pull: str, now: float) -> str:
    """The changed files and rules are left out, since git has them, as are the raw replies."""
    matter, changes = ledger.matter, ledger.all(Changed)
    exhibits = tuple(e for e in matter.exhibits if e.kind != "change" or e.unapplied)
    entries = (
        *(entry for entry in ledger.entries if not isinstance(entry, Changed | Renamed)),
        Changed(
            all_read=not overflow.unread(ledger),
            issues_before=max((changed.issues_before for changed in changes), default=0),
        ),
    )
    light = replace(matter, exhibits=exhibits, rules=())
    events = Started(ledger.run, light, ledger.terms, entries), Concluded(ledger.verdicts[-1])
    return _cipher(pull).encrypt_at_time(lzma.compress(to_json(events)), int(now)).decode()


def last_posted(pull: str, own: Project) -> Ledger | None:
    """None if there is any doubt of that run, and then all is read anew."""
    from cryptography.fernet import InvalidToken

    try:
        summary = Conversation(Address.of(pull)).summary()
        if not summary or summary.tampered:
            return None
        token = comments.carried_by(summary.body).encode()
        packed = _cipher(pull).decrypt_at_time(token, LEEWAY, int(summary.updated))
        started, concluded = from_json(lzma.decompress(packed), tuple[Started, Concluded])
        matter = replace(started.matter, project=str(own.root))
        assert matter.revision
        revision = replace(matter.revision, folder=copies.new_folder())
        with copies.opened(own, revision) as copy:
            read = current(replace(matter, exhibits=()), copy)
    except (InvalidToken, ValueError, BadInput, NoVerdict):
        return None
    matter = replace(matter, exhibits=(*read.exhibits, *matter.exhibits), rules=read.rules)
    return Ledger(replace(started, matter=matter), [concluded])


def _cipher(pull: str) -> "Fernet":
    from cryptography.fernet import Fernet

    purpose = f"loyal-critic {__version__} {pull}".encode()
    key = hmac.digest(os.fsencode(os.environ[SECRET]), purpose, hashlib.sha256)
    return Fernet(urlsafe_b64encode(key))
