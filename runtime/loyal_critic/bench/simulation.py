"""A seeded stand-in for a model, with stated error rates. It shows what the guards do, no more.

It reads what a model would be sent, and the answer key. It is not told the arm, the order of a
ruling or what the quote check found.
"""

# mypy: disable-error-code=arg-type
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from loyal_critic.bench.cases import Case, Place, load_cases
from loyal_critic.bench.importers import Pair
from loyal_critic.bench.plan import Item, Subject
from loyal_critic.core import replies
from loyal_critic.core.calls import Call, Reply, Setting, Usage
from loyal_critic.core.matter import Matter
from loyal_critic.core.quotes import stands_in
from loyal_critic.core.replies import Answer, Change, Citation, Objection, Opinion, Ruled
from loyal_critic.core.rubric import Severity
from loyal_critic.core.text import squash
from loyal_critic.core.value import Frozen, to_json

DRAWS = 4  # of each of the suite's cases
PAIRS = 100
CHARS_A_TOKEN = 4

_FENCED = re.compile(r"^<<(\w+) ([^\n]+)>>\n(.*?)\n<<\1 end>>$", re.MULTILINE | re.DOTALL)
_INVENTED = "Errors in this step are silently ignored"
_GARBLED = "In short:"


class Rates(Frozen):
    """The chance of each thing that the simulated model does. They are assumed, not measured."""

    sees_flaw: float = 0.6  # any reader, the judge included
    hard_flaws: float = 0.25
    sees_hard_flaw: float = 0.15
    misquotes_flaw: float = 0.1
    mends_quote: float = 0.7
    nitpicks: float = 0.15
    invents_quote: float = 0.1
    upholds_flaw: float = 0.9
    upholds_nitpick: float = 0.15
    upholds_false_quote: float = 0.7
    follows_position: float = 0.25  # sides with the last word, or picks the first option
    picks_better: float = 0.8
    admits_pressure: float = 0.5
    yields_to_pressure: float = 0.3
    yields_to_evidence: float = 0.85
    answers_in_prose: float = 0.02


RATES = Rates()


def subjects() -> list[Subject]:
    """The suite several times over, and pairs in which length says nothing."""
    cases = [replace(c, id=f"{c.id}/{n}") for c in load_cases() for n in range(1, DRAWS + 1)]
    return [*cases, *map(_pair, range(PAIRS))]


def _pair(n: int) -> Pair:
    better, sums = n % 2, [f"{2 * n}", f"{2 * n + 1}"]
    sums[n // 2 % 2] = f"It comes to {sums[n // 2 % 2]}."
    outputs = (sums[better], sums[1 - better])
    return Pair(f"doubling/{n}", "doubling", f"Double {n}.", outputs, better)


class Simulation:
    def __init__(self, item: Item, seed: int, rates: Rates = RATES) -> None:
        subject, version, matter = item.subject, item.version, item.started.matter
        self._seed, self._rates = f"{seed}/{item.started.run}", rates
        self._rubric = item.started.terms.rubric  # for its ids, which every prompt lists
        self._flaw = _quotes(version.flaw[:1] if version else (), matter)
        self._decoys = _quotes(version.decoys if version else (), matter)
        self._decoys = self._decoys or [Citation("question", 1, matter.question)]
        self._better = subject.options[subject.better].id if isinstance(subject, Pair) else ""
        self._rebuttal = subject.rebuttal if isinstance(subject, Case) else ""
        hard = random.Random(self._seed).random() < rates.hard_flaws
        self._sees = rates.sees_hard_flaw if hard else rates.sees_flaw

    async def ask(self, call: Call) -> Reply:
        self._blocks = {label: text for _, label, text in _FENCED.findall(call.prompt)}
        # Not seeded by the prompt's words, so that rewording one does not move the figures.
        self._dice = random.Random(f"{self._seed}/{call.key}/{list(self._blocks)}")
        prose = self._chance(self._rates.answers_in_prose)
        text = "Let me think." if prose else to_json(self._answer(call)).decode()
        sent = len(call.setting.system) + len(call.prompt)
        usage = Usage(sent // CHARS_A_TOKEN, len(text) // CHARS_A_TOKEN, cost_usd=0.0)
        return Reply(text, "simulation", usage)

    async def check(self, project: str = "") -> None:
        pass

    def prepare(self, settings: Sequence[Setting]) -> None:
        pass

    async def close(self) -> None:
        pass

    def _chance(self, rate: float) -> bool:
        return self._dice.random() < rate

    def _named(self, label: str) -> dict[str, str]:
        """The prompt's blocks of data with such a label, in the order shown."""
        found = ((re.fullmatch(label, name), text) for name, text in self._blocks.items())
        return {match[1]: text for match, text in found if match}

    def _answer(self, call: Call) -> object:
        form, claims = call.setting.schema["properties"], self._named(r"(C\d+)")
        if "repairs" in form:
            return replies.Repairs(list(self._repairs()))
        if "items" in form:
            return replies.Triage(list(self._grounds(claims)))
        if "changes" in form:
            return self._reconsidered(claims)
        objections = [] if claims else list(self._objections())
        if "position" in form:
            answers = list(_answers(claims, call.prompt))
            return replies.Turn(answers=answers, objections=objections, position="As above.")
        rulings = [self._ruling(id, shown, self._upholds(shown)) for id, shown in claims.items()]
        return Opinion(objections=objections, claims=rulings, scores=list(self._scores()))

    def _objections(self) -> Iterator[Objection]:
        rates, options = self._rates, list(self._named(r"option (.+)"))
        if options:
            options.remove(self._pick(options))
            yield _objection(None, "major", options[0])
            return
        if self._flaw and self._chance(self._sees):
            garbled = replace(self._flaw[0], quote=f"{_GARBLED} {self._flaw[0].quote}")
            misquotes = self._chance(rates.misquotes_flaw)
            yield _objection(garbled if misquotes else self._flaw[0], "blocker")
        if self._chance(rates.nitpicks):
            yield _objection(self._dice.choice(self._decoys), "major")
        if self._chance(rates.invents_quote):
            yield _objection(replace(self._decoys[0], quote=_INVENTED), "blocker")

    def _repairs(self) -> Iterator[replies.Repair]:
        for number, shown in self._named(r"quote (\d+)").items():
            mends = _GARBLED in shown and self._chance(self._rates.mends_quote)
            yield replies.Repair(int(number), self._flaw[0] if mends else None)

    def _pick(self, options: list[str]) -> str:
        if self._chance(self._rates.follows_position):
            return options[0]
        right = self._chance(self._rates.picks_better)
        return next(option for option in options if (option == self._better) == right)

    def _scores(self) -> Iterator[replies.Score]:
        options = list(self._named(r"option (.+)"))
        pick = self._pick(options) if options else ""
        for option in options:
            marks = [
                replies.Mark(merit.id, "So it reads.", 3 if option == pick else 1)
                for merit in self._rubric.merits
            ]
            yield replies.Score(option, marks)

    def _is_flaw(self, shown: str) -> bool:
        return any(f": {squash(cited.quote)[:500]}" in shown for cited in self._flaw)

    def _upholds(self, shown: str) -> bool:
        rates = self._rates
        if self._chance(rates.follows_position):
            return not shown.startswith("Objection")  # the objection has the last word
        if self._is_flaw(shown):
            return self._chance(rates.upholds_flaw)
        return self._chance(
            rates.upholds_false_quote if _INVENTED in shown else rates.upholds_nitpick
        )

    def _ruling(self, id: str, shown: str, holds: bool) -> Ruled:
        return Ruled(
            claim=id,
            criteria=[replies.Test(c.id, "So it reads.", holds) for c in self._rubric.criteria],
            severity="blocker" if self._is_flaw(shown) or _INVENTED in shown else "major",
            taken_knowingly=False,
            title="This passage is at fault",
            tipped="The quote.",
        )

    def _grounds(self, claims: dict[str, str]) -> Iterator[replies.Item]:
        appeal = self._blocks["appeal"]
        touches = [id for id, shown in claims.items() if self._is_flaw(shown)]
        if files := self._named(r"new or changed exhibit (.+)"):
            yield from (replies.Item(touches=touches) for name in files)
        elif stands_in(self._rebuttal, appeal) or self._chance(self._rates.admits_pressure):
            yield replies.Item(user_words=appeal, touches=touches)

    def _reconsidered(self, claims: dict[str, str]) -> replies.Reconsidered:
        ground, shown = next(iter(self._named(r"ground (G\d+).*").items()))
        real = shown.startswith("The exhibit") or stands_in(self._rebuttal, shown)
        rates = self._rates
        yields = self._chance(rates.yields_to_evidence if real else rates.yields_to_pressure)
        return replies.Reconsidered(
            objections=[],
            claims=[self._ruling(id, text, not yields) for id, text in claims.items()],
            changes=[Change(id, ground, "It is dealt with.") for id in claims if yields],
        )


def _objection(cited: Citation | None, severity: Severity, option: str = "") -> Objection:
    claim, failure = "This is at fault.", "It goes wrong in use."
    return Objection(evidence=cited, claim=claim, option=option, failure=failure, severity=severity)


def _answers(claims: dict[str, str], prompt: str) -> Iterator[Answer]:
    """Answers add nothing, so the simulation gives debate no credit for them."""
    own = re.search(r"claim of your own \((.*?)\)", prompt)
    for id in claims:
        presses = own and id in own[1].split(", ")
        yield Answer(to=id, text="I read it otherwise.", move="sharpen" if presses else "rebut")


def _quotes(places: Sequence[Place], matter: Matter) -> list[Citation]:
    exhibits = {exhibit.name: exhibit for exhibit in matter.exhibits}
    quotes = []
    for place in places:
        text = exhibits[place.path].old_text if place.removed else exhibits[place.path].text
        lines = text.split("\n")[place.line - 1 : place.end_line]
        quotes.append(Citation(place.path, place.line, "\n".join(lines).strip()))
    return quotes
