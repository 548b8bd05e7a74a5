"""A council on an example plan, replayed from recorded replies through the real engine.

A model wrote the replies in answer to the real prompts. One nitpick and one false quote were
added to the openings on purpose, and the defence and rulings were recorded after that.
"""

from pathlib import Path

from loyal_critic import config, store
from loyal_critic.convene import seating
from loyal_critic.convene.request import Request
from loyal_critic.core.events import Started
from loyal_critic.core.matter import Exhibit, Matter

FOLDER = Path(__file__).parents[1] / "library" / "demo"
QUESTION = "Is this plan to move sessions to Redis ready to go ahead?"
INTRODUCTION = (
    "This is a recording: model-written replies about an example plan, replayed through the real "
    f"engine.\nNo model is asked and nothing is sent. The plan: {FOLDER / 'plan.md'}\n"
)


def started(project: Path) -> Started:
    plan = Exhibit("plan.md", "text", (FOLDER / "plan.md").read_text("utf-8"))
    matter = Matter(QUESTION, str(project), exhibits=(plan,), target=plan.name, kind="proposal")
    recording = f"scripted:{FOLDER / 'replies.json'}"
    request = Request(command="council", model=recording, judge=recording)
    return Started(
        store.new_id(), matter, seating.terms_for(request, matter, config.built_in(), ())
    )
