"""The grill: one question at a time, each answer judged, until the decisions are made."""

from loyal_critic.formats.format import Format, Panel
from loyal_critic.formats.grill import questions, record
from loyal_critic.formats.stages.roles import Roles

GRILL = Format(
    name="grill",
    step=questions.step,
    panel=lambda roster: Panel((roster.roles["interviewer"],), rounds=0),
    most_calls=lambda ledger: 1 + 2 * ledger.terms.questions,
    most_rounds=0,
    roles=Roles(),
    conclude=record.conclude,
    result_title="record",
    unit="question",
    stock_question="Which decisions does this plan still leave open?",
    interviews=True,
)
