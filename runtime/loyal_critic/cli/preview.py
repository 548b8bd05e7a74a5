"""`--dry-run`: who would sit, what they would be sent, and the most it could take."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from loyal_critic.cli.output import print_json
from loyal_critic.core import budget, overflow
from loyal_critic.core.calls import Call, backend_of
from loyal_critic.core.events import Entered
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter
from loyal_critic.core.rubric import Seat
from loyal_critic.core.terms import Terms
from loyal_critic.core.text import count, plain
from loyal_critic.engine import call_for, prompts
from loyal_critic.formats import most_calls, next_step
from loyal_critic.formats.steps import Calls

_REACH = {"project": "may read the project", "web": "may search the web", "none": "has no tools"}


def show(ledger: Ledger, output_format: str) -> None:
    while isinstance(step := next_step(ledger), Entered):
        ledger.apply(step)
    if output_format != "json":
        click.echo("\n".join(_lines(ledger)))
        return
    terms, asks = ledger.terms, step.asks if isinstance(step, Calls) else ()
    print_json(
        {
            "dry_run": True,
            "format": terms.format,
            "seats": {s.title: s.model for s in (*(ledger.seats or terms.seats), terms.judge)},
            "on_call": {seat.title: seat.model for seat in _on_call(terms)},
            "most_calls": most_calls(ledger),
            "budget_usd": terms.budget_usd,
            "estimate_usd": round(budget.least(ledger), 2),
            "payers": terms.payers,
            "exhibits": [exhibit.name for exhibit in ledger.matter.exhibits],
            "listed": ledger.matter.listed,
            "images": [picture.name for picture in ledger.matter.pictures],
            "omitted": ledger.matter.omitted,
            "rules": [{"name": r.name, "left_out": r.left_out} for r in ledger.matter.rules],
            "memory": terms.memory,
            "memory_notes": terms.memory_notes,
            "told": ledger.facts,
            "first_calls": [_bare(call_for(ledger, ask, Path("overflow"))) for ask in asks],
        }
    )


def _bare(call: Call) -> Call:
    """Without the images' data, which would bury the prompts."""
    named = tuple(replace(picture, data="") for picture in call.setting.pictures)
    return replace(call, setting=replace(call.setting, pictures=named))


def _lines(ledger: Ledger) -> Iterator[str]:
    terms = ledger.terms
    remembered = [f"you said: {fact}" for fact in ledger.facts]
    for entry in terms.memory:
        stale = " (stale)" if entry.stale else ""
        remembered.append(f"{entry.kind}{stale}, if it comes up: {entry.about}")
    sections = {
        "Seats": list(_seats(ledger)),
        "Paid by": [f"{payer.backend}: {payer}" for payer in terms.payers],
        "Sent to each of them": list(_sent(ledger.matter)),
        "Sent to the judge, from memory": remembered,
        "Not sent": [*ledger.matter.omitted, *terms.memory_notes],
    }
    yield f"Dry run of a {terms.format}. Nothing was sent or stored."
    for heading, items in sections.items():
        if items:
            yield from ("", heading, *(f"  {plain(item)}" for item in items))
    yield ""
    yield (
        f"At most {count(most_calls(ledger), 'call')}, within a budget of "
        f"${terms.budget_usd:g}. A false quote, a bad reply or a late objection adds more."
    )
    yield (
        f"A run of one round is estimated at ${budget.least(ledger):.2f}, thinking and reads "
        "included. With --format json this shows the first prompts whole."
    )


def _seats(ledger: Ledger) -> Iterator[str]:
    terms, framed = ledger.terms, ledger.matter.kind is not None
    clerk = [terms.clerk] if terms.web or not framed else []
    for seat in (*clerk, *(ledger.seats or terms.seats), terms.judge, *_on_call(terms)):
        notes = [backend_of(seat.model).destination]
        if framed:
            notes.append(_REACH[prompts.source_for(ledger, seat)])
        if seat in _on_call(terms):
            notes.append("only if called")
        yield f"{seat.title}: {seat.model} ({'; '.join(notes)})"
    if not framed:
        yield "A framing call decides whether they get the project, the web or neither."


def _on_call(terms: Terms) -> tuple[Seat, ...]:
    return (*terms.on_call, terms.prover) if terms.prover else terms.on_call


def _sent(matter: Matter) -> Iterator[str]:
    yield f"question: {matter.question[:200]}"
    said = {"brief": matter.brief, "commit messages": matter.intent}
    yield from (f"{name} ({len(text):,} characters)" for name, text in said.items() if text)
    inline = {exhibit.name for exhibit in overflow.divide(matter)[0]}
    for exhibit in matter.exhibits:
        how = "" if exhibit.name in inline else ", read on demand"
        yield f"{exhibit.name} ({len(exhibit.shown):,} characters{how})"
    yield from (f"{item.name} (its name only: {item.why})" for item in matter.listed)
    yield from (f"{picture.name} (image)" for picture in matter.pictures)
    for rules in matter.rules:
        cut = f"; left out: {rules.left_out}" if rules.left_out else ""
        yield f"{rules.name} (house rules, {len(rules.text):,} characters{cut})"
