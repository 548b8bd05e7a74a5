"""Turns what a format asks into the words that a model reads."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from loyal_critic.core import facts, overflow, text
from loyal_critic.core.calls import Setting, has_tools, split_model
from loyal_critic.core.choices import Source
from loyal_critic.core.entries import Appeal
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import defaults_of, schema_of
from loyal_critic.core.rubric import Seat
from loyal_critic.formats.steps import Ask


def setting(
    ledger: Ledger, seat: Seat, shape: type, folder: Path, web_only: bool = False
) -> Setting:
    """The part of a call that does not depend on the task. The matter is here, to be cached."""
    matter, source = ledger.matter, source_for(ledger, seat, web_only)
    inline, parts = overflow.divide(matter)
    overflowing = str(folder) if _reads_overflow(ledger, seat, web_only) else ""
    system = render(
        "system",
        matter=matter,
        rubric=ledger.terms.rubric,
        source=source,
        web_only=web_only,
        inline=inline,
        parts=parts,
        overflow=overflowing,
    )
    return Setting(
        model=split_model(seat.model)[1],
        system=system,
        schema=schema_of(shape, ledger.terms.unused_fields),
        source=source,
        project=matter.folder,
        overflow=overflowing,
        denied=ledger.terms.denied,
        effort=ledger.terms.judge_effort if seat == ledger.terms.judge else None,
        defaults=defaults_of(shape, ledger.terms.unused_fields),
        pictures=() if web_only or source == "web" else matter.pictures,
    )


def prompt(ledger: Ledger, ask: Ask) -> str:
    """The role and the task, and, if the last reply was sent back, why."""
    terms = ledger.terms
    task = render(
        ask.task,
        matter=ledger.matter,
        seat=ask.seat,
        rubric=terms.rubric,
        suggests=terms.suggests,
        rounds=terms.rounds,
        questions=terms.questions,
        on_call=ledger.uncalled,
        source=source_for(ledger, ask.seat, ask.web_only),
        overflow=_reads_overflow(ledger, ask.seat, ask.web_only),
        **ask.view,
    )
    if facts.added(ledger) and not ask.web_only:
        task = render("with-facts", facts=facts.added(ledger), task=task)
    if rejected := ledger.rejected.get(ask.key):
        last = rejected[-1]
        if last.proofs:
            return render("prove-again", prompt=task, tried=last.proofs)
        return render("again", prompt=task, earlier=last.reply.text, problems=last.problems)
    return task


def source_for(ledger: Ledger, seat: Seat, web_only: bool = False) -> Source:
    """A seat has the project or the web, never both. The judge never has the web.

    Nor has anyone after an appeal, or anyone who is told a fact that the user has added: either
    may bring something private into a public matter.
    """
    source = "web" if web_only else ledger.matter.source
    told = ledger.all(Appeal) or (facts.added(ledger) and not web_only)
    barred = source == "web" and (seat == ledger.terms.judge or bool(told))
    unframed = ledger.matter.kind is None
    return "none" if barred or unframed or not has_tools(seat.model) else source


def _reads_overflow(ledger: Ledger, seat: Seat, web_only: bool) -> bool:
    return bool(overflow.divide(ledger.matter)[1]) and has_tools(seat.model) and not web_only


def render(name: str, **view: Any) -> str:
    return _templates().get_template(f"{name}.md").render(view).strip()


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parents[1] / "library" / "prompts"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        fence=_fenced,
        quoted=lambda name: json.dumps(name, ensure_ascii=False),
        numbered=_numbered,
        squash=text.squash,
        clip=text.clip,
        some=text.some,
    )
    return templates


def _fenced(body: str, label: str) -> str:
    """A block's last line break goes after the closing mark, which then ends its own line."""
    inner = body.removesuffix("\n")
    return text.fence(inner, label) + body[len(inner) :]


def _numbered(excerpt: str, first: int) -> str:
    return "\n".join(f"{n:>5} | {line}" for n, line in enumerate(excerpt.split("\n"), first))
