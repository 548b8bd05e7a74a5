"""Decides what becomes of a plan: it goes back to Claude, or on to the user with a note."""

import asyncio
import hashlib
import os
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import field, replace
from pathlib import Path

from loyal_critic import checkouts, runs, state_folder, store
from loyal_critic.convene.first_event import convene
from loyal_critic.convene.request import Request
from loyal_critic.core import caveats
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.text import count
from loyal_critic.core.value import Frozen, from_json, to_json
from loyal_critic.core.verdict import Verdict
from loyal_critic.intake import Project
from loyal_critic.plan_gate import transcript, wording
from loyal_critic.store import Run, results
from loyal_critic.store.folder import disk

MOST_SENT_BACK = 2
DEADLINE = 540  # seconds. At 600 Claude Code ends the hook, and says nothing.
KEPT_DAYS = 30  # of a session's file, after its last plan
MOST_SAID = 100_000  # characters of the user's messages
QUESTION = (
    "Is this plan sound enough to go ahead in this project, and does it do what was asked? The "
    "brief has the messages of the person who asked, oldest first: work that the earlier ones "
    "ask for may be done, and a later one overrides an earlier. Write in their language."
)


class Presented(Frozen, extra="ignore"):
    """The hook's event, with the plan free of any note."""

    session_id: str
    transcript_path: str
    cwd: str
    plan: str


class Answer(Frozen):
    note: wording.Note | None = None
    back: str = ""  # what Claude is told, if the user is not to see the plan yet


class _Judged(Frozen):
    run: str
    said: str  # a digest of the user's messages at that time
    left_out: int  # of those messages


class _Planning(Frozen):
    """The versions of a session's plan since the user last approved one."""

    after: str
    versions: dict[str, _Judged] = field(default_factory=dict)  # by digest
    latest: str | None = None  # the run that the next version follows
    sent_back: int = 0  # since the user last saw it


def answer(event: bytes) -> bytes:
    async def until_stopped() -> Answer:
        if task := asyncio.current_task():  # Esc sends this signal, and kills soon after
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        try:
            return await screen(from_json(event, Presented))
        except asyncio.CancelledError:
            return Answer(wording.not_judged("The check was interrupted."))

    return to_json(asyncio.run(until_stopped()))


async def screen(presented: Presented) -> Answer:
    file = state_folder.home() / "plans" / f"{_digest(presented.session_id)}.json"
    try:
        heard = _read_transcript(Path(presented.transcript_path))
        planning, decided = await _decide(presented, heard.messages, _load(file, heard.approved))
        with disk("write", file):  # first, since a plan that goes back uncounted could for ever
            state_folder.make(file.parent)
            file.write_bytes(to_json(planning))
    except (BadInput, NoVerdict) as error:
        return Answer(wording.not_judged(str(error)))
    _remove_old(file.parent)
    return decided


async def _decide(
    presented: Presented, messages: Sequence[str], planning: _Planning
) -> tuple[_Planning, Answer]:
    lines = filter(None, map(str.rstrip, presented.plan.splitlines()))
    version, said, sent_back = _digest(*lines), _digest(*messages), planning.sent_back
    known = planning.versions.get(version)
    if known and (verdict := _stored(known.run)):
        remark = "The plan has not changed since it was judged."
        if known.said != said:
            remark = "The plan has not changed, and was judged before your last message."
        note = wording.judged(verdict, sent_back, (remark, *_unread(known)))
        return replace(planning, latest=known.run, sent_back=0), Answer(note)

    earlier = _stored(planning.latest)
    try:
        kept = _that_fit(messages)
        verdict = await _judge(presented, kept, earlier)
    except (BadInput, NoVerdict) as error:
        return replace(planning, sent_back=0), Answer(wording.not_judged(str(error), earlier))
    judged = _Judged(verdict.run, said, left_out=len(messages) - len(kept))
    planning = replace(planning, versions=planning.versions | {version: judged}, latest=verdict.run)
    if verdict.fails("block") and sent_back < MOST_SENT_BACK:
        reason = wording.for_claude(verdict, left=MOST_SENT_BACK - sent_back - 1)
        return replace(planning, sent_back=sent_back + 1), Answer(back=reason)
    note = wording.judged(verdict, sent_back, _unread(judged))
    return replace(planning, sent_back=0), Answer(note)


async def _judge(presented: Presented, messages: Sequence[str], earlier: Verdict | None) -> Verdict:
    """Compared with an earlier version, it is a recheck if the user has said nothing since."""
    request = Request(
        command="council",
        screen=True,
        proposal=True,
        rubric="plan",
        question=QUESTION,
        brief="\n\n---\n\n".join(messages),
        passages={"plan": presented.plan},
        compare=earlier.run if earlier else None,
    )
    try:
        async with asyncio.timeout(DEADLINE):
            started, _ = convene(request, _project(presented.cwd), confined=True)
            run = Run.create(replace(started, matter=replace(started.matter, unasked=True)))
            verdict = await runs.conduct(run)
    except TimeoutError:
        raise NoVerdict(f"The check took more than {DEADLINE:g} seconds.") from None
    if not verdict.complete:
        raise NoVerdict(verdict.reason)
    return verdict


def _read_transcript(path: Path) -> transcript.Heard:
    try:
        return transcript.read(path)
    except OSError as error:
        raise NoVerdict(f"Cannot read your request in {path}: {error.strerror}.") from None


def _that_fit(messages: Sequence[str]) -> list[str]:
    """Whole messages, since half of one can say the opposite. The newest come first for room."""
    if not messages:
        raise BadInput("The session's transcript has no request of yours to judge the plan by.")
    if len(messages[-1]) > MOST_SAID:
        raise BadInput(f"Your last message passes {MOST_SAID:,} characters.")
    kept, room = list[str](), MOST_SAID
    for message in reversed(messages):
        if len(message) <= room:
            kept.insert(0, message)
            room -= len(message)
    return kept


def _unread(judged: _Judged) -> Iterator[str]:
    yield from caveats.unseen(store.find(judged.run).read())
    if judged.left_out:
        yield f"Not read, for lack of room: {count(judged.left_out, 'message')} of yours."


def _project(cwd: str) -> Project:
    """The session's project, or the worktree or inner repository that it has moved to."""
    session = Project.at(Path(os.environ.get("CLAUDE_PROJECT_DIR") or cwd))
    here = Project.at(Path(cwd))
    inner = here.root.is_relative_to(session.root) and (here.root / ".git").exists()
    if here.root != session.root and (inner or checkouts.same_repository(here.root, session.root)):
        return here.with_rules(session.rules)
    return session


def _load(file: Path, approved: str) -> _Planning:
    with suppress(OSError, ValueError):
        if (planning := from_json(file.read_bytes(), _Planning)).after == approved:
            return planning
    return _Planning(approved)


def _remove_old(folder: Path) -> None:
    """A session that comes back after that has its plan screened anew."""
    oldest = time.time() - KEPT_DAYS * 86_400
    for file in folder.glob("*.json"):
        with suppress(OSError):
            if file.stat().st_mtime < oldest:
                file.unlink()


def _stored(run: str | None) -> Verdict | None:
    """None if it has been deleted, or an appeal against it is unfinished."""
    with suppress(BadInput, NoVerdict):
        if run and (verdict := results.result(store.find(run))).complete:
            return verdict
    return None


def _digest(*texts: str) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:32]
