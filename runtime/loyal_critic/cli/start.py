"""What the commands that begin a run share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loyal_critic.cli import exits, here

if TYPE_CHECKING:
    from loyal_critic.store import Run


def begin(command: str, output_format: str, dry_run: bool, **given: Any) -> "Run":
    """Store a new run. A dry run ends here."""
    from loyal_critic import formats
    from loyal_critic.cli import piped, preview, watching
    from loyal_critic.convene import target
    from loyal_critic.convene.first_event import convene
    from loyal_critic.convene.request import Request
    from loyal_critic.core.ledger import Ledger
    from loyal_critic.formats.lenses import is_trivial

    words, format = given.pop("words"), formats.named(command)
    project = here.project()
    is_target = format.takes_branch and len(words) == 1 and target.is_name(words[0], project)
    if is_target and os.path.lexists(words[0]):
        raise target.file_or_revision(words[0])
    if is_target and not given["target"]:
        given["target"], words = words[0], ()
    elif words and all(map(_is_path, words)):
        words, given["files"] = (), (*words, *given["files"])
    named = any(map(given.get, ("files", "diff", "base", "from_run", "target", "staged")))
    if not (format.interviews or named):
        piped.refuse_text()
    request = Request(command=command, question=" ".join(words), **given)
    started, config = convene(request, project, stdin=here.stdin())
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
