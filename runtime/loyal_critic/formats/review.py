"""The lens review: blind openings, cross-examination, and one ruling on what is left."""

from collections.abc import Iterator

from loyal_critic.core import budget, hunks, overflow
from loyal_critic.core.conclusion import OUT_OF_BUDGET, conclude
from loyal_critic.core.entries import Claim, Round
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter
from loyal_critic.core.replies import Turn
from loyal_critic.core.text import count
from loyal_critic.core.verdict import Verdict
from loyal_critic.formats import lenses
from loyal_critic.formats.format import LARGE_BUDGET, Format, Panel, Roster, pick
from loyal_critic.formats.stages import argument, factcheck, facts
from loyal_critic.formats.stages.judging import ruling
from loyal_critic.formats.stages.roles import Roles
from loyal_critic.formats.steps import Ask, Conclude, Step

CONTRARIAN = "contrarian"
ROLES = Roles(opposes=CONTRARIAN)
QUICK, DEEP = (3, 2), (5, 3)  # lenses, rounds
LARGE = 300  # lines, from which one reader begins to miss things


def _panel(roster: Roster) -> Panel:
    size, rounds = DEEP if roster.deep else QUICK
    named = dict.fromkeys(roster.named_lenses)
    chosen = [pick(roster.lenses, name, "lens") for name in named if name != CONTRARIAN]
    others = (lens for lens in roster.lenses.values() if lens.name != CONTRARIAN)
    if not chosen:  # even a contrarian named alone needs someone to cross-examine it
        ranked = lenses.ranked(roster.matter, others)
        chosen = [lens for lens, _ in ranked][: 1 if named else size - 1]
    # The match is only a guess, so the judge, who reads the change, may call in another.
    spare = (lens for lens in roster.lenses.values() if lens.angle and lens not in chosen)
    panel = Panel((*chosen, roster.lenses[CONTRARIAN]), rounds, () if named else tuple(spare))
    return panel._replace(budget=LARGE_BUDGET, deep=True) if roster.deep else panel


def _step(ledger: Ledger) -> Step:
    if opening := argument.begin(ledger, 1) or _openings(ledger):
        return opening
    if ledger.round.kind == "argument":
        raised = [claim.text for claim in ledger.objections]
        asks = (*_cross_examination(ledger), *argument.called_in(ledger, raised))
        then = argument.judge_next(ledger)
        return argument.speak(ledger, "cross", asks, then=then) or _go_on(ledger)
    return (
        argument.defence(ledger, ROLES)
        or factcheck.on_the_web(ledger)
        or facts.extra_turns(ledger)
        or ruling(ledger)
        or Conclude(ledger.round.ended)
    )


def _most_calls(ledger: Ledger) -> int:
    terms = ledger.terms
    closing = 2 + terms.web + 2  # two defenders, any fact-check, and the ruling in both orders
    return len(terms.seats) * terms.rounds + len(terms.on_call) + 1 + closing


def _openings(ledger: Ledger) -> Step | None:
    then = [(ledger.seats[0], Turn)]
    return argument.openings(ledger, then, shares=_shares(ledger.matter, len(ledger.seats)))


def _shares(matter: Matter, readers: int) -> list[list[str]]:
    """A large change's files, dealt out so that each lens has about as much to read."""
    inline = overflow.divide(matter)[0]
    sizes = {e.name: hunks.size(e.patch) if e.patch else e.text.count("\n") for e in inline}
    if len(sizes) < 2 or sum(sizes.values()) <= LARGE:
        return []
    shares: list[list[str]] = [[] for _ in range(readers)]
    for name in sorted(sizes, key=lambda name: -sizes[name]):
        min(shares, key=lambda share: sum(sizes[own] for own in share)).append(name)
    return shares


def _rebutted(ledger: Ledger) -> list[Claim]:
    """One objection for each rebuttal that its advocate has yet to face."""

    def faces(claim: Claim) -> bool:
        last = ledger.responses(claim.id)[-1:]
        return any(answer.move == "rebut" and not answer.same_as for answer in last)

    return list(filter(faces, ledger.arguable))


def _cross_examination(ledger: Ledger) -> Iterator[Ask]:
    """Only a lens that owes an answer is called."""
    if ledger.round.number == 1:
        return
    waiting, rebutted = argument.unanswered(ledger), _rebutted(ledger)
    for seat in ledger.seats:
        defend = [claim for claim in waiting if ROLES.defender(ledger, claim) == seat]
        faced = [claim for claim in rebutted if ROLES.advocate(ledger, claim) == seat]
        if defend or faced:
            ids = [claim.id for claim in defend]
            yield argument.turn(ledger, seat, "cross", defend + faced, own=faced, defend=ids)


def _go_on(ledger: Ledger) -> Step:
    number, called = ledger.round.number, argument.to_call(ledger)
    if not (ledger.arguable or (called and number < ledger.terms.rounds)):
        return facts.extra_turns(ledger) or Conclude(argument.NOTHING_SERIOUS)
    if not (argument.unanswered(ledger) or _rebutted(ledger) or called):
        ended = "nothing was left in dispute"
    elif number >= ledger.terms.rounds:
        ended = f"it ran its {count(number, 'round')}"
    elif number > 1 and not budget.covers(ledger, ledger.seats):
        ended = OUT_OF_BUDGET
    else:
        names = tuple(seat.name for seat in called)
        return argument.open_round(ledger, Round("argument", number + 1, names))
    return argument.open_round(ledger, Round("closing", number, ended=ended))


def _conclude(ledger: Ledger, ended: str) -> Verdict:
    """A commit has no later state to recheck, so its fix is reviewed in the checkout."""
    verdict, revision = conclude(ledger, ended), ledger.matter.revision
    if not (
        revision and revision.is_final and verdict.next and verdict.gate in ("revise", "block")
    ):
        return verdict
    command = f"review --base {revision.base[:12]} --compare {verdict.run}"
    command += " --screen" if ledger.terms.screen else ""
    command += " --deep" if ledger.terms.deep else ""
    return verdict.then(verdict.next.advice, command, verdict.next.say)


REVIEW = Format(
    name="review",
    step=_step,
    panel=_panel,
    most_calls=_most_calls,
    most_rounds=DEEP[1],
    roles=ROLES,
    conclude=_conclude,
    stock_question="Is this sound enough to ship as it is?",
    takes_branch=True,
)
