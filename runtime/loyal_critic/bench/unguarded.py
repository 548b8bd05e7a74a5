"""The protocol with one guard taken off, to measure what it is worth. No rule knows of this."""

from copy import copy
from dataclasses import replace

from loyal_critic.core.calls import Reply
from loyal_critic.core.events import Replied
from loyal_critic.core.evidence import UNVERIFIED, Evidence
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Citation, citations, parse
from loyal_critic.engine.check_reply import check_reply
from loyal_critic.formats import next_step
from loyal_critic.formats.steps import Ask, Calls, Step


def trusting(ledger: Ledger, ask: Ask, reply: Reply) -> Replied:
    """A reply must still be an answer, but its quotes are taken at their word."""
    replied = check_reply(ledger, ask, reply)
    if replied.problems:
        return replied
    answer: object = parse(replied.reply.text, ask.shape)
    return replace(replied, evidence=tuple(map(_trusted, citations(answer))))


def _trusted(citation: Citation) -> Evidence:
    if not citation.quote.strip():
        return UNVERIFIED
    path, line, quote = citation.path, max(1, citation.line), citation.quote
    return Evidence("verified", path, line, line, quote, excerpt=quote, excerpt_line=line)


def one_order(ledger: Ledger) -> Step:
    """The reversed ruling is never asked for. The rules are shown the forward one twice."""
    seen = copy(ledger)
    seen.replies = ledger.replies | {
        key.replace("/ruling/forward", "/ruling/reversed"): replied
        for key, replied in ledger.replies.items()
    }
    step = next_step(seen)
    if isinstance(step, Calls):
        return replace(step, asks=tuple(a for a in step.asks if "/ruling/reversed" not in a.key))
    return step
