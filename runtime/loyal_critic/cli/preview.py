"""`--dry-run`: who would sit, what they would be sent, and the most it could take."""

from dataclasses import replace
from pathlib import Path

import click

from loyal_critic.cli.output import print_json
from loyal_critic.core import budget, overflow, unshown
from loyal_critic.core.calls import Call, backend_of
from loyal_critic.core.entries import Ground
from loyal_critic.core.events import Entered
from loyal_critic.core.ledger import Ledger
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
            "on_call": {seat.title: seat.model for seat in terms.on_call},
            "most_calls": most_calls(ledger),
            "budget_usd": terms.budget_usd,
            "estimate_usd": round(budget.least(ledger), 2),
            "payers": terms.payers,
            "exhibits": [exhibit.name for exhibit in ledger.matter.exhibits],
            "listed": ledger.matter.listed,
            "images": [picture.name for picture in ledger.matter.pictures],
            "omitted": unshown.omissions(ledger.matter),
            "rules": [{"name": r.name, "left_out": r.left_out} for r in ledger.matter.rules],
            "memory": terms.memory,
            "memory_notes": terms.memory_notes,
            "told": [ground.text for ground in ledger.all(Ground) if ground.kind == "fact"],
            "first_calls": [_bare(call_for(ledger, ask, Path("overflow"))) for ask in asks],
        }
    )


def _bare(call: Call) -> Call:
    """Without the images' data, which would bury the prompts."""
    named = tuple(replace(picture, data="") for picture in call.setting.pictures)
    return replace(call, setting=replace(call.setting, pictures=named))


def _lines(ledger: Ledger) -> list[str]:
    terms, matter = ledger.terms, ledger.matter
    lines = [f"Dry run of a {terms.format}. Nothing was sent or stored.", "", "Seats"]
    clerk = [terms.clerk] * (matter.kind is None or terms.web)
    for seat in (*clerk, *(ledger.seats or terms.seats), terms.judge, *terms.on_call):
        notes = [backend_of(seat.model).destination]
        notes += [_REACH[prompts.source_for(ledger, seat)]] * (matter.kind is not None)
        notes += ["only if called"] * (seat in terms.on_call)
        lines.append("  " + plain(f"{seat.title}: {seat.model} ({'; '.join(notes)})"))
    if matter.kind is None:
        lines.append("  A framing call decides whether they get the project, the web or neither.")
    if terms.payers:
        lines += ["", "Paid by", *("  " + plain(f"{p.backend}: {p}") for p in terms.payers)]

    lines += ["", "Sent to each of them", "  " + plain(f"question: {matter.question[:200]}")]
    said = {"brief": matter.brief, "commit messages": matter.intent}
    lines += [f"  {name} ({len(text):,} characters)" for name, text in said.items() if text]
    inline = {exhibit.name for exhibit in overflow.divide(matter)[0]}
    for exhibit in matter.exhibits:
        how = "" if exhibit.name in inline else ", read on demand"
        lines.append("  " + plain(f"{exhibit.name} ({len(exhibit.shown):,} characters{how})"))
    lines += ["  " + plain(f"{item.name} (its name only: {item.why})") for item in matter.listed]
    lines += ["  " + plain(f"{picture.name} (image)") for picture in matter.pictures]
    for rules in matter.rules:
        cut = f"; left out: {rules.left_out}" * bool(rules.left_out)
        lines.append(
            "  " + plain(f"{rules.name} (house rules, {len(rules.text):,} characters{cut})")
        )
    told = [f"you said: {ground.text}" for ground in ledger.all(Ground) if ground.kind == "fact"]
    told += (f"{e.kind}{' (stale)' * e.stale}, if it comes up: {e.about}" for e in terms.memory)
    if told:
        lines += ["", "Sent to the judge, from memory", *("  " + plain(one) for one in told)]
    if omitted := [*unshown.omissions(matter), *terms.memory_notes]:
        lines += ["", "Not sent", *("  " + plain(part) for part in omitted)]
    return [
        *lines,
        "",
        f"At most {count(most_calls(ledger), 'call')}, besides repairs and resends, within a "
        f"budget of ${terms.budget_usd:g}.",
        f"A run of one round is estimated at ${budget.least(ledger):.2f}, thinking and reads "
        "included. With --format json this shows the first prompts whole.",
    ]
