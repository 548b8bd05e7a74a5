"""Checks one reply, from a model or a teammate: is it an answer, and do its quotes hold?"""

from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from loyal_critic.core import evidence
from loyal_critic.core.calls import Reply
from loyal_critic.core.events import Replied
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Citation, citations, parse
from loyal_critic.core.value import first_problem
from loyal_critic.formats.steps import Ask
from loyal_critic.intake.lookup import Lookup
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.intake.text import encodable

MOST_PROBLEMS = 10


def kept(ask: Ask, reply: Reply) -> Replied:
    """A reply as the log can hold it, before any check."""
    reply = replace(reply, text=encodable(reply.text))
    return Replied(ask.key, ask.seat.name, reply, unchecked=True)


def check_reply(ledger: Ledger, ask: Ask, reply: Reply, *, teammate: bool = False) -> Replied:
    replied = replace(kept(ask, reply), teammate=teammate, unchecked=False)
    reply = replied.reply
    try:
        answer: Any = parse(reply.text, ask.shape)
    except ValidationError as error:
        problems = [f"The reply does not fit the form: {first_problem(error)}."]
        if error.errors()[0]["type"] == "json_invalid":
            problems = [
                f"The reply was {'prose' if reply.text.strip() else 'empty'}, not the form."
            ]
    else:
        problems = list(ask.check(answer))
        if ask.key not in ledger.rejected:
            problems += ask.soft_check(answer)
    if unread := [part for part in ask.must_read if part not in reply.read]:
        problems.append(f"These parts of the matter were not read whole: {', '.join(unread)}.")
    if problems:
        return replace(replied, problems=tuple(problems[:MOST_PROBLEMS]))
    return replace(replied, evidence=_checked(ledger, ask, answer, reply))


def _checked(
    ledger: Ledger, ask: Ask, answer: object, reply: Reply
) -> tuple[evidence.Evidence, ...]:
    earlier = [e.reply for e in ledger.events if isinstance(e, Replied) and e.seat == ask.seat.name]
    urls = {url for own in (*earlier, reply) for url in own.urls}
    files = Lookup(ledger.matter.folder)

    def check(cited: Citation) -> evidence.Evidence:
        found = evidence.check(cited, ledger.matter, files, urls)
        if found.missed and (masked := mask(cited.quote)) != cited.quote:
            # The quote spells out a secret that its source has a mark for.
            return check(replace(cited, quote=masked))
        return found

    return tuple(map(check, citations(answer)))
