"""What comes of typing `fact: …` in Claude Code. The hook runs this, so no model can add one."""

import json
import sys
import time
from itertools import chain

from loyal_critic import runs, store
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.text import harmless
from loyal_critic.runs.facts import TooLate

RECENT = 600  # seconds after which a run that has ended is no longer taken to be meant

_ADDED = "It is dealt with, so do not answer it or appeal with it. Go on with what you were doing."
_LATE = (
    "Once the verdict is shown, tell the user that it does not take this fact into account, and "
    "offer to put the fact to the judge with the `appeal` tool."
)
_REFUSED = "Tell the user that their fact was not added, and why."


def answer(ids: list[str], text: str) -> dict[str, object]:
    """The hook's output, given this session's runs, newest first."""
    own = [store.find(id) for id in ids]
    running = (run for run in own if run.is_running())
    recent = (run for run in own if time.time() - run.read().events[-1].at < RECENT)
    try:
        if not (run := next(chain(running, recent), None)):
            return {}
        told, then = runs.add_fact(run, text), _ADDED
    except TooLate as late:
        told, then = f"{late} Your fact can still go to the judge: say “appeal with that”.", _LATE
    except (BadInput, NoVerdict) as error:
        told, then = f"Not added. {harmless(str(error))}", _REFUSED
    context = f"Loyal Critic, on the user's `fact:` message: {told}\n{then}"
    return {
        "systemMessage": told,
        "hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": context},
    }


if __name__ == "__main__":
    print(json.dumps(answer(**json.load(sys.stdin))))
