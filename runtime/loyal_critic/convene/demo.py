"""A review of an example change, its fix and the recheck, from recorded replies.

A model wrote the replies in answer to the real prompts. All else is done for real: the quotes are
checked, the proof is run in its sandbox, and the outcomes are computed.
"""

import shutil
from dataclasses import replace
from pathlib import Path

from loyal_critic import config, formats, state_folder, store
from loyal_critic.convene import seating
from loyal_critic.convene.request import Request
from loyal_critic.core.events import Started
from loyal_critic.intake import Project, gather
from loyal_critic.intake.git import NO_USER_CONFIG, Git

FOLDER = Path(__file__).parents[1] / "library" / "demo"
FILE = "payments.py"
INTRODUCTION = (
    "This is a recording: model-written replies about an example change, replayed through the real "
    "engine.\nNo model is asked and nothing is sent. The example: {root}\n"
)


def example() -> Project:
    """A new repository in the state folder, with one uncommitted change."""
    state_folder.make(root := state_folder.home() / "demo" / store.new_id())
    shutil.copyfile(FOLDER / "base.txt", root / FILE)
    author = ("-c", "user.name=demo", "-c", "user.email=demo@example.invalid")
    env = {"GIT_DIR": ".git", **NO_USER_CONFIG}
    for command in (
        ("init", "-b", "main"),
        ("add", FILE),
        (*author, "commit", "-m", "Take payment"),
    ):
        Git(root).run(*command, env=env)
    shutil.copyfile(FOLDER / "change.txt", root / FILE)
    return Project.at(root)


def started(project: Project) -> Started:
    recording = f"scripted:{FOLDER / 'replies.json'}"
    request = Request(command="review", prove=True, model=recording, judge=recording)
    question = formats.named(request.format).stock_question
    matter = replace(gather(project, diff=True), question=question, unasked=True)
    matter = replace(matter, kind="proposal", source="project")
    return Started(
        store.new_id(), matter, seating.terms_for(request, matter, config.built_in(), ())
    )


def fix(project: Project) -> None:
    shutil.copyfile(FOLDER / "fix.txt", project.root / FILE)
