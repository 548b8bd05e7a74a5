"""A teammate's side of a live debate: fetch a task, file a turn, and wake the next speaker.

It keeps no state, since a teammate in a pane reaches it through a server of its own.
"""

import asyncio
import json
import time

from loyal_critic.backends import Backends
from loyal_critic.core import facts, gist
from loyal_critic.core.anonymise import striker
from loyal_critic.core.calls import Reply
from loyal_critic.core.entries import Claim, Response, Round, Statement
from loyal_critic.core.errors import BadInput
from loyal_critic.core.events import Entered, Failed, Resumed
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Repairs
from loyal_critic.core.rubric import Seat
from loyal_critic.engine import Engine, for_teammate, prompts
from loyal_critic.engine.check_reply import check_reply
from loyal_critic.formats.steps import Ask
from loyal_critic.live.mailbox import TeammateMailbox, digest, mailboxes
from loyal_critic.live.team import Caller
from loyal_critic.store import Run

LONGEST_WAIT = 90.0  # seconds; at 120 the client would move the call to the background
POLL = 0.1
LONGEST_SUMMARY = 110
REST = "End your turn now, and send nothing."

Spoken = Claim | Response | Statement


async def take(run: Run, key: str, caller: Caller | None, form: object = None) -> str:
    """File the form, if there is one, and tell the teammate what to do next."""
    engine = Engine(run, Backends())
    with run.locked() as ledger:
        if ended := _ended(engine):
            return ("Not filed. " if form is not None else "") + ended
        mailbox = _mailbox_for(ledger, key, caller)
        note = "" if form is None else _file(engine, mailbox, form)
    deadline = time.monotonic() + LONGEST_WAIT
    while not (then := _next(engine, mailbox, key, fetching=form is None)):
        if time.monotonic() > deadline:
            return f"{note}The judge is still reading. Call debate_turn again, with no turn."
        await asyncio.sleep(POLL)
    return note + then


def due(engine: Engine) -> list[Ask]:
    calls = engine.settle()
    return [ask for ask in calls.asks if for_teammate(engine.run.read(), ask)] if calls else []


def fall_back(engine: Engine, why: str) -> None:
    """Hand the rest of the debate to separate agents, and say so."""
    with engine.run.locked() as ledger:
        if not (asks := due(engine)):
            return
        for ask in asks:
            if ask.key in ledger.rejected:  # whoever takes over starts afresh
                engine.record(Failed(ask.key, ask.seat.name, "invalid", why))
        note = f"{why}, so separate agents went on from there. For a live one, run /debate again."
        engine.record(Resumed(ledger.terms.simulated(note)))


def _turn_of(mailbox: TeammateMailbox, asks: list[Ask]) -> Ask | None:
    return next((ask for ask in asks if ask.seat == mailbox.seat), None)


def _is_opening(ask: Ask) -> bool:
    return ask.task == "stance"


def _ended(engine: Engine) -> str:
    """What a teammate is told once no more turns are taken, and until then nothing."""
    ledger, waited_for = engine.run.read(), due(engine)
    rounds = ledger.all(Round)
    if rounds and rounds[-1].ended and not waited_for:
        return f"The debate is over: {rounds[-1].ended}. {REST}"
    if not ledger.live or ledger.stopped or not engine.run.is_running():
        return f"The live debate was called off. {REST}"
    return ""


def _mailbox_for(ledger: Ledger, key: str, caller: Caller | None) -> TeammateMailbox:
    """A key works for the first teammate who uses it, and for nobody else."""
    seated = mailboxes(ledger)
    mailbox = next((mailbox for mailbox in seated if mailbox.fits(key)), None)
    if not mailbox:
        raise BadInput("That is no key of this debate. Use the one that you were started with.")
    if not caller or caller.is_main():
        raise BadInput("Only a teammate takes turns. The lead waits, with debate_wait.")
    own = next((box for box in seated if (held := box.holder()) and held.id == caller.id), None)
    if not own and not mailbox.holder():
        mailbox.give_to(caller)
    elif own is not mailbox:
        raise BadInput("That key is another teammate's.")
    return mailbox


def _file(engine: Engine, mailbox: TeammateMailbox, form: object) -> str:
    ledger = engine.run.read()
    if not (ask := _turn_of(mailbox, due(engine))):
        return "Not filed: it is not your turn. "
    if (ask.shape is Repairs) != (isinstance(form, dict) and "repairs" in form):
        return "Not filed: that is not what is asked of you now.\n\n"
    holder = mailbox.holder()
    model = (holder and holder.model) or mailbox.seat.model
    replied = check_reply(
        ledger, ask, Reply(json.dumps(form), model, urls=mailbox.urls()), teammate=True
    )
    engine.record(replied)
    if not replied.problems:
        mailbox.release()
        return "Filed. "
    if len(ledger.rejected[ask.key]) >= ask.tries:
        fall_back(engine, f"Teammate {mailbox.name} gave no valid turn in {ask.tries} tries")
    return "Not filed. "


def _next(engine: Engine, mailbox: TeammateMailbox, key: str, *, fetching: bool) -> str:
    """Nothing while the judge's first reading holds the openings back."""
    with engine.run.locked() as ledger:
        if ended := _ended(engine):
            mailbox.release()
            return ended
        asks = due(engine)
        if own := _turn_of(mailbox, asks):
            mailbox.owe()
            if facts.added(ledger):
                mailbox.write("offline", "")
            return _task(engine.run, own, with_matter=fetching and _is_opening(own))
        filed = [replied.seat for replied in ledger.replies.values() if replied.teammate]
        has_floor = filed[-1:] == [mailbox.seat.name] and not any(map(_is_opening, asks))
        if has_floor and not asks:
            mailbox.owe()
            return ""
        if has_floor and (handover := _hand_over(ledger, mailbox, key, asks[0])):
            mailbox.owe()
            return handover
        mailbox.release()
        return f"A message will wake you when you are to speak. {REST}"


def _task(run: Run, ask: Ask, *, with_matter: bool) -> str:
    ledger = run.read()
    matter = prompts.setting(ledger, ask.seat, ask.shape, run.folder).system
    return prompts.render(
        "live-task",
        matter=matter if with_matter else "",
        task=prompts.prompt(ledger, ask),
        argument="repairs" if ask.shape is Repairs else "turn",
    )


def _hand_over(ledger: Ledger, sender: TeammateMailbox, key: str, ask: Ask) -> str:
    """Leave the sender's checked words in the next speaker's mailbox, under a ticket."""
    to, ticket = TeammateMailbox(ledger, ask.seat), digest(f"{key} {ask.key}")[:16]
    if to.has(f"sent-{ticket}"):
        return ""
    said = _unheard(ledger, sender.seat, ask.seat)
    text = prompts.render(
        "live-message",
        speaker=sender.seat.title,
        positions=[entry.text for entry in said if isinstance(entry, Statement)],
        answers=[entry for entry in said if isinstance(entry, Response) and not entry.struck],
        claims=[entry for entry in said if isinstance(entry, Claim) and not entry.struck],
    )
    filed = (r for r in reversed(ledger.replies.values()) if r.seat == sender.seat.name)
    latest = next(filter(None, (gist.of(ledger, replied) for replied in filed)), None)
    blind = not said  # its opening is not to be seen yet
    summary = "You are next" if blind or not latest else latest.line(LONGEST_SUMMARY)
    to.post(ticket, sender, summary, striker(ledger)(text))
    call = json.dumps({"to": to.name, "summary": summary, "message": ticket}, ensure_ascii=False)
    return f"Send this ticket for your checked words, then end your turn:\nSendMessage {call}"


def _unheard(ledger: Ledger, speaker: Seat, listener: Seat) -> list[Spoken]:
    """What one seat has entered since the other last spoke. No opening is entered before all."""
    said: list[Spoken] = []
    for stage in (event for event in ledger.events if isinstance(event, Entered)):
        entries = [entry for entry in stage.entries if isinstance(entry, Spoken)]
        if any(entry.seat == listener.name for entry in entries):
            said.clear()
        said += (entry for entry in entries if entry.seat == speaker.name)
    return said
