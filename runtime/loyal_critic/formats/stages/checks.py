"""Why a reply is sent back. Each problem is worded for the model that has to mend it."""

from collections.abc import Collection, Iterable, Iterator

from loyal_critic.core import consent
from loyal_critic.core.entries import Ruling
from loyal_critic.core.findings import own_words
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.quotes import stands_in
from loyal_critic.core.replies import Answer, Opinion, Turn
from loyal_critic.core.rubric import Seat
from loyal_critic.core.text import WORD
from loyal_critic.formats.stages import remembering

ESSAY_WORDS = (500, 800)
MOST_CLAIMS = 12  # of one kind in one reply; it bounds the judge's work and is no target


def exactly(given: Iterable[str], wanted: Iterable[str], what: str) -> Iterator[str]:
    """Each of the wanted ids once, and no other."""
    given, wanted = list(given), list(wanted)
    for id in dict.fromkeys(wanted + given):
        if id not in wanted:
            yield f"There is no {what} {id!r}. Use only: {', '.join(wanted) or 'none'}."
        elif given.count(id) != 1:
            yield f"{what} {id!r} must appear exactly once, and appears {given.count(id)} times."


def essay(reply: Turn) -> Iterator[str]:
    least, most = ESSAY_WORDS
    words = len(WORD.findall(reply.position))
    if not 0.8 * least <= words <= 1.2 * most:
        yield f"`position` is your analysis: write {least} to {most} words, not {words}."


def turn(
    ledger: Ledger,
    seat: Seat,
    reply: Turn,
    *,
    shown: Collection[str],
    own: Collection[str],
    owed: Collection[str],
) -> Iterator[str]:
    if not reply.position.strip() and (seat.option or not shown):
        yield "`position` is empty."
    yield from objections(ledger, reply, own_option=seat.option)
    if len(reply.points) > MOST_CLAIMS:
        yield f"Give no more than {MOST_CLAIMS} points."
    if (options := [o.id for o in ledger.matter.options]) and not seat.option:
        for point in reply.points:
            if point.option not in options:
                yield f"A point's `option` must be one of: {', '.join(options)}."
    for answer in reply.answers if shown else ():
        yield from _answer(answer, ledger.claims, own)
    answered = {id for answer in reply.answers for id in (answer.to, *answer.also)}
    if unanswered := [id for id in owed if id not in answered]:
        yield f"`answers` must answer {', '.join(unanswered)}."


def _answer(answer: Answer, claims: Collection[str], own: Collection[str]) -> Iterator[str]:
    moves = ("sharpen", "withdraw") if answer.to in own else ("rebut", "concede")
    if strays := [id for id in (answer.to, *answer.also) if id not in claims]:
        yield f"There is no claim {strays[0]!r} to answer."
    elif any((id in own) != (answer.to in own) for id in answer.also):
        yield f"`also` in the answer to {answer.to} mixes your own claims with others'."
    elif answer.move not in moves:
        yield f"Your move on {answer.to} must be {' or '.join(moves)}."
    elif answer.move in ("concede", "withdraw") and not answer.moved_by.strip():
        yield f"To {answer.move} {answer.to}, say in `moved_by` what fact or argument moved you."
    elif answer.move in ("rebut", "sharpen") and not answer.text.strip():
        yield f"The answer to {answer.to} is empty."


def objections(ledger: Ledger, reply: Turn | Opinion, own_option: str = "") -> Iterator[str]:
    if len(reply.objections) > MOST_CLAIMS:
        yield f"Give no more than {MOST_CLAIMS} objections: merge those with one cause."
    options = [option.id for option in ledger.matter.options if option.id != own_option]
    for objection in reply.objections:
        if not objection.claim.strip() or not objection.failure.strip():
            yield "Every objection needs a `claim` and a concrete `failure`."
        if options and objection.option not in options:
            yield f"An objection's `option` is the one it is against: {' or '.join(options)}."


def reading(ledger: Ledger, reply: Opinion) -> Iterator[str]:
    yield from objections(ledger, reply)
    yield from _scores_and_angles(ledger, reply)


def ruling(
    ledger: Ledger, reply: Opinion, claims: Collection[str], covers: Collection[str], *, brief: bool
) -> Iterator[str]:
    """Every objection is covered exactly once. A `brief` ruling needs no titles."""
    covered = [id for ruled in reply.claims for id in (ruled.claim, *ruled.also)]
    raised = {claim.id: claim for claim in ledger.objections}
    optional = [id for id in dict.fromkeys(covered) if id in raised and id not in claims]
    yield from exactly(covered, [*claims, *optional], "objection")
    yield from objections(ledger, reply)
    yield from remembering.problems(reply, covers)
    criteria = [criterion.id for criterion in ledger.terms.rubric.criteria]
    for ruled in reply.claims:
        for problem in exactly((test.id for test in ruled.criteria), criteria, "criterion"):
            yield f"In {ruled.claim}: {problem}"
        cause = (raised[id] for id in (ruled.claim, *ruled.also) if id in raised)
        if len({claim.option for claim in cause}) > 1:
            yield f"In {ruled.claim}: objections to different options are ruled on apart."
        if not ruled.tipped.strip() or not (brief or ruled.title.strip()):
            needed = "`tipped`" if brief else "`title` and `tipped`"
            yield f"In {ruled.claim}: {needed} may not be empty."
    yield from _scores_and_angles(ledger, reply)


def crux_and_consent(ledger: Ledger, reply: Opinion, *, brief: bool) -> Iterator[str]:
    """Worth one resend. The user may have accepted a cost, and the judge copied only a part."""
    said = own_words(ledger)
    cruxes = [reply.crux, *(ruling.crux for ruling in ledger.all(Ruling))]
    if not brief and ledger.matter.kind == "choice" and not "".join(cruxes).strip():
        yield "`crux` is empty. Name the one fact that would most change the choice."
    for ruled in reply.claims:
        words = ruled.user_words
        if any(stands_in(words, text) for text in said) and not consent.given(words, said):
            yield (
                f"In {ruled.claim}: `user_words` must be a whole sentence in which the person "
                "accepts this cost. If there is none, it is not `taken_knowingly`."
            )


def _scores_and_angles(ledger: Ledger, reply: Opinion) -> Iterator[str]:
    if options := [option.id for option in ledger.matter.options]:
        yield from exactly((score.option for score in reply.scores), options, "option")
        merits = [merit.id for merit in ledger.terms.rubric.merits]
        for score in reply.scores:
            for problem in exactly((mark.id for mark in score.merits), merits, "merit"):
                yield f"In the score of {score.option}: {problem}"
    if angles := [seat.angle.id for seat in ledger.terms.on_call if seat.angle]:
        for angle in set(reply.missing_angles) - set(angles):
            yield f"There is no angle {angle!r}. Use only: {', '.join(angles)}."
