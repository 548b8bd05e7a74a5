"""An issue's stored proof, and a run of it on the work as it is now."""

from contextlib import ExitStack
from dataclasses import replace

from loyal_critic.convene import target
from loyal_critic.core.errors import BadInput
from loyal_critic.core.proofs import Proof, Trial
from loyal_critic.core.text import some
from loyal_critic.sandbox import Sandbox, Setup
from loyal_critic.store import Run


def find(run: Run, id: str) -> Proof:
    """It has a script. `id` may be that of a duplicate."""
    ledger = run.read()
    issues = ledger.verdicts[-1].issues if ledger.verdicts else ()
    proved = [issue for issue in issues if issue.proof and issue.proof.script]
    for issue in proved:
        if issue.proof and issue.has_id(id):
            return issue.proof
    if proved:
        raise BadInput(f"{id} has no script. These have one: {some(i.id for i in proved)}.")
    hint = "" if ledger.terms.prover else " Ask for them with --prove."
    raise BadInput(f"Run {run.id} has no proofs.{hint}")


def run_now(run: Run, proof: Proof) -> Trial:
    """On the files as they stand: in the checkout, or at the revision's latest state."""
    ledger = run.read()
    work = replace(ledger.matter, exhibits=(), listed=(), base="")
    setup = Setup(ledger.terms.stack, denied=ledger.terms.denied)
    with ExitStack() as stack:
        if work.revision:
            copy = stack.enter_context(target.latest_copy(work.project, work.revision))
            work = replace(work, revision=copy.revision)
        return stack.enter_context(Sandbox(work, setup, run.folder)).again(proof)
