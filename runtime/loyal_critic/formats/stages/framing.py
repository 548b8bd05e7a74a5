"""Framing: is the matter a proposal or a choice, and where may seats look?"""

import re
from collections.abc import Iterable, Iterator, Sequence

from loyal_critic.core.choices import Source
from loyal_critic.core.entries import Framed
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter, Option
from loyal_critic.core.replies import Framing
from loyal_critic.core.text import squash
from loyal_critic.formats.steps import Ask, Heard, Step, stage

MOST_OPTIONS = 4


def options_of(names: Iterable[str]) -> tuple[Option, ...]:
    """Ids come from the names: letters or numbers would suggest an order to the judge."""
    options: dict[str, Option] = {}
    for name in map(squash, names):
        id = "-".join(re.findall(r"\w+", name.casefold())[:4])[:32] or "option"
        while id in options:
            id += "+"
        options[id] = Option(id, name)
    return tuple(options.values())


def option_problems(names: Sequence[str], most: int, noun: str) -> Iterator[str]:
    if not 2 <= len(names) <= most:
        wanted = "exactly 2" if most == 2 else f"2 to {most}"
        yield f"Give {wanted} {noun}s, not {len(names)}."
    plain = [squash(name).casefold().rstrip(".!") for name in names]
    if not all(plain):
        yield f"One {noun} is empty."
    elif twice := next((name for name in plain if plain.count(name) > 1), None):
        yield f"Two {noun}s are the same ({twice!r}), and they have to conflict."


def frame(ledger: Ledger, *, debate: bool = False, agenda: bool = False) -> Step | None:
    matter, terms = ledger.matter, ledger.terms
    if matter.kind:
        return None
    most = len(terms.seats) if debate else MOST_OPTIONS

    def check(reply: Framing) -> Iterator[str]:
        if not matter.options and (debate or reply.kind == "choice"):
            yield from option_problems(reply.options, most, "option")
        if debate and not reply.motion.strip():
            yield "`motion` is empty."
        if agenda and not 3 <= len(reply.axes) <= 5:
            yield "Give 3 to 5 key issues in `axes`."

    def enter(heard: Sequence[Heard[Framing]]) -> Iterator[Framed]:
        reply = heard[0].reply
        choice = debate or bool(matter.options) or reply.kind == "choice"
        yield Framed(
            kind="choice" if choice else "proposal",
            options=matter.options or options_of(reply.options if choice else ()),
            source=_source(matter, reply, allowed=terms.source, asked_for_web=terms.web and debate),
            motion=squash(reply.motion) if debate else "",
            axes=tuple(map(squash, reply.axes[:5])),
            investment=reply.investment,
        )

    ask = Ask(terms.clerk, "framing", Framing, {"debate": debate, "most": most}, check)
    return stage(ledger, "framing", [ask], enter)


def _source(
    matter: Matter, reply: Framing, *, allowed: Source | None, asked_for_web: bool
) -> Source:
    """A search leaves the computer, so seats get the web only for a wholly public matter."""
    project: Source = "project" if matter.browsable else "none"
    if allowed in ("project", "none"):
        return project if allowed == "project" else "none"
    public = not (matter.exhibits or reply.private)
    if public and (reply.source == "web" or (asked_for_web and reply.source == "none")):
        return "web"
    has_files = any(exhibit.kind != "text" for exhibit in matter.exhibits)
    return project if reply.source == "project" or (reply.source == "web" and has_files) else "none"
