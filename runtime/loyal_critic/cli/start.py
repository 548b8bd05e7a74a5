"""What the commands that begin a run share."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loyal_critic.cli import exits, here
from loyal_critic.convene.request import Request

if TYPE_CHECKING:
    from loyal_critic.store import Run


def request_of(command: str, words: tuple[str, ...], **given: Any) -> Request:
    """The words are a change to review, or files, or else the question."""
    from loyal_critic import formats
    from loyal_critic.convene import target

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


def begin(request: Request, output_format: str, dry_run: bool) -> "Run":
    """Store a new run. A dry run ends here."""
    from loyal_critic import formats
    from loyal_critic.cli import piped, preview, watching
    from loyal_critic.convene.first_event import convene
    from loyal_critic.core.ledger import Ledger
    from loyal_critic.formats.lenses import is_trivial

    format = formats.named(request.command)
    change = request.diff or request.base or request.target or request.staged
    if not (format.interviews or change or request.files or request.from_run):
        piped.refuse_text()
    started, config = convene(request, here.project(), stdin=here.stdin())
    if format.takes_branch and is_trivial(started, config.lenses.values()):
        click.echo("Note: this change is only a few lines, and may not need a review.", err=True)
    if dry_run:
        preview.show(Ledger(started), output_format)
        raise SystemExit(exits.PASSES)
    return watching.created(started)


def _is_path(word: str) -> bool:
    """Nobody means "plan.md" as a question, whether or not they have spelt it right."""
    from loyal_critic.convene.target import is_range

    if os.path.lexists(word) or word == "-":
        return True
    extension = Path(word).suffix.removeprefix(".")
    is_other = " " in word or "://" in word or is_range(word)
    return extension.isalpha() and extension.isascii() and not is_other
