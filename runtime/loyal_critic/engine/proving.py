"""The engine's part in proofs: it runs scripts, and says what happened for the log."""

import asyncio
from dataclasses import replace
from pathlib import Path

from loyal_critic.core.entries import Confined, Proved
from loyal_critic.core.events import Entered, Replied
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.matter import Matter
from loyal_critic.core.proofs import Script, for_places
from loyal_critic.core.replies import ProofScript, Scripts, parse
from loyal_critic.core.text import clip, squash
from loyal_critic.formats.stages import proving
from loyal_critic.formats.steps import Ask, Rerun
from loyal_critic.sandbox import Sandbox, Setup, Unavailable

LONGEST_SAID = 300  # characters of the input, and of what was expected


class Proofs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: tuple[Matter, Sandbox] | None = None

    def close(self) -> None:
        if self._open:
            self._open[1].close()
            self._open = None

    async def self_test(self, ledger: Ledger) -> Entered | None:
        """What can be run here, if the log does not say just that already."""
        try:
            tools = await asyncio.to_thread(self._sandbox(ledger).open)
            found = Confined(languages=tuple(tools.languages))
        except Unavailable as error:
            found = Confined(why_not=str(error))
        earlier = ledger.all(Confined)
        return None if [found] == earlier[-1:] else Entered(f"proofs/{len(earlier)}", (found,))

    async def run(self, ledger: Ledger, ask: Ask, replied: Replied) -> Replied:
        """The reply with its scripts' results. It is sent back if another try could help."""
        reply = parse(replied.reply.text, Scripts)
        results = await asyncio.gather(*(self._prove(ledger, one) for one in reply.scripts))
        ran = [proved for result in results for proved in result]
        declined = (Proved(one.claim, proving.unwritten(one.why)) for one in reply.untestable)
        is_last = len(ledger.rejected.get(ask.key, ())) + 1 >= ask.tries
        problems = (f"{p.claim}: {p.proof.why}" for p in ran if not (p.proof.settled or is_last))
        return replace(replied, proofs=(*ran, *declined), problems=tuple(problems))

    async def again(self, ledger: Ledger, step: Rerun) -> Entered:
        sandbox, proofs = self._sandbox(ledger), ledger.proofs
        distinct = {proofs[id].script: proofs[id] for id in step.claims}
        trials = (asyncio.to_thread(sandbox.again, proof) for proof in distinct.values())
        ran = dict(zip(distinct, await asyncio.gather(*trials), strict=True))
        reruns = {
            id: proving.as_it_counts(ledger, id, ran[proofs[id].script]) for id in step.claims
        }
        entries = (Proved(id, replace(proofs[id], rerun=rerun)) for id, rerun in reruns.items())
        return Entered(step.stage, tuple(entries))

    async def _prove(self, ledger: Ledger, written: ProofScript) -> list[Proved]:
        places = {id: proving.places(ledger, id) for id in written.covers}
        claims = [ledger.claims[id] for id in written.covers]
        proof = await asyncio.to_thread(
            self._sandbox(ledger).prove,
            Script(written.language, written.script),
            [place for own in places.values() for place in own],
            "\n".join(one.quote for claim in claims for one in claim.cited),
        )
        input, expected = (clip(squash(s), LONGEST_SAID) for s in (written.input, written.expected))
        proof = replace(proof, input=input, expected=expected)
        return [Proved(id, for_places(proof, own)) for id, own in places.items()]

    def _sandbox(self, ledger: Ledger) -> Sandbox:
        if not self._open or self._open[0].exhibits != ledger.matter.exhibits:
            self.close()
            setup = Setup(ledger.terms.stack, denied=ledger.terms.denied)
            self._open = ledger.matter, Sandbox(ledger.matter, setup, self._folder)
        return self._open[1]
