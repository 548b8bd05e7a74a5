"""A screen: the judge reads alone, and only a serious objection gets a defence and two rulings."""

from dataclasses import replace

from loyal_critic.core.ledger import Ledger
from loyal_critic.core.replies import Turn
from loyal_critic.formats.council import ROLES
from loyal_critic.formats.format import Format, Panel, Roster
from loyal_critic.formats.stages import argument, factcheck
from loyal_critic.formats.stages.framing import frame
from loyal_critic.formats.stages.judging import ruling
from loyal_critic.formats.steps import Conclude, Step


def of(format: Format) -> Format:
    """It takes the same targets as the format that it stands in for, and has the same titles."""
    return replace(
        format,
        step=_step,
        panel=_panel,
        most_calls=lambda ledger: 4 + ledger.terms.web,
        most_rounds=1,
        roles=ROLES,
    )


def _panel(roster: Roster) -> Panel:
    """The critic speaks only if there is an appeal, or more to read than the judge can."""
    return Panel((roster.seats[ROLES.defends],), rounds=1, on_call=(roster.seats[ROLES.opposes],))


def _step(ledger: Ledger) -> Step:
    return (
        frame(ledger)
        or argument.begin(ledger, 1)
        or argument.openings(ledger, then=[(ledger.seats[0], Turn)], alone=True)
        or argument.defence(ledger, ROLES)
        or factcheck.on_the_web(ledger)
        or ruling(ledger)
        or Conclude("a screen has one round")
    )
