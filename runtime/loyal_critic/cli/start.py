"""What the commands that begin a run do. It is loaded only once one of them is called."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from loyal_critic import formats
from loyal_critic.cli import exits, here, output, piped, preview, watching
from loyal_critic.convene import first_event, target
from loyal_critic.convene.request import Request
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.ledger import Ledger
from loyal_critic.core.text import plain
from loyal_critic.formats.lenses import is_trivial
from loyal_critic.intake import NothingToReview
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.runs import posting
from loyal_critic.store import Run


def judge(request: Request, output_format: str, open_report: bool, dry_run: bool) -> None:
    try:
        run = begin(request, output_format, dry_run)
    except NothingToReview as nothing:
        # An empty pipe may be a failed command, which must not pass a gate.
        suspect = request.files and nothing.status != "only_listed"
        if suspect or not formats.named(request.command).takes_branch:
            raise
        output.print_no_run(nothing.status, str(nothing), output_format)
        return
    verdict = watching.conducted(run)
    if request.comment and not _posted(run) and not verdict.fails(verdict.fail_on):
        output.print_verdict(verdict, output_format)
        raise SystemExit(exits.NO_VERDICT)  # or a job that posts nothing would stay green
    if request.against and verdict.complete and output.on_desktop():
        open_report = True  # a duel is there to be read
    output.finish(verdict, output_format, open_report=open_report)


def request_of(command: str, words: tuple[str, ...], **given: Any) -> Request:
    """The words are a change to review, or files, or else the question."""
    may_be_target = formats.named(command).takes_branch and len(words) == 1
    is_target = may_be_target and target.is_name(words[0], here.project())
    if is_target and os.path.lexists(words[0]):
        raise target.file_or_revision(words[0])
    request = Request(command=command, **given)
    if is_target and not request.target:
        return replace(request, target=words[0])
    if all(map(_is_path, words)):
        return replace(request, files=(*words, *request.files))
    return replace(request, question=" ".join(words))


def begin(request: Request, output_format: str, dry_run: bool) -> Run:
    """Store a new run. A dry run ends here."""
    format = formats.named(request.command)
    change = request.diff or request.base or request.target or request.staged
    if not (format.interviews or change or request.files or request.from_run):
        piped.refuse_text()
    started, config = first_event.convene(request, here.project(), stdin=here.stdin())
    if format.takes_branch and is_trivial(started, config.lenses.values()):
        click.echo("Note: this change is only a few lines, and may not need a review.", err=True)
    if request.prove and not started.terms.prover:
        click.echo("Note: no code of a project is judged, so there will be no proofs.", err=True)
    if dry_run:
        preview.show(Ledger(started), output_format)
        raise SystemExit(exits.PASSES)
    return watching.created(started)


def _is_path(word: str) -> bool:
    """Nobody means "plan.md" as a question, whether or not they have spelt it right."""
    if os.path.lexists(word) or word == "-":
        return True
    extension = Path(word).suffix.removeprefix(".")
    is_other = " " in word or "://" in word or target.is_range(word)
    return extension.isalpha() and extension.isascii() and not is_other


def _posted(run: Run) -> bool:
    """A failure here must not lose a verdict that is paid for."""
    again = f"loyal-critic comment {run.id}"
    if not run.read().concluded:
        click.echo(f"Nothing was posted. Once there is a verdict: {again}", err=True)
        return False
    try:
        click.echo(plain(posting.post(run)), err=True)
    except (BadInput, NoVerdict) as error:
        cause = plain(mask(str(error))).removesuffix(".")
        click.echo(f"Error: posting failed. {cause}. To try again: {again}", err=True)
        return False
    return True
