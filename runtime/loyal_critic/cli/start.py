"""What the commands that begin a run share."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loyal_critic.cli import exits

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
    from loyal_critic.intake import Project
    from loyal_critic.store import Run

    words, kind = given.pop("words"), formats.named(command)
    project = Project.at(Path.cwd())
    is_target = kind.takes_branch and len(words) == 1 and target.is_name(words[0], project)
    if is_target and os.path.lexists(words[0]):
        raise target.file_or_revision(words[0])
    if is_target and not given["target"]:
        given["target"], words = words[0], ()
    elif words and all(map(_is_path, words)):
        words, given["files"] = (), (*words, *given["files"])
    named = any(map(given.get, ("files", "diff", "base", "from_run", "target", "staged")))
    if not (kind.interviews or named):
        piped.watch()
    request = Request(command=command, question=" ".join(words), **given)
    stdin = sys.stdin.buffer if sys.stdin else None
    started, config = convene(request, project, stdin=stdin)
    if kind.takes_branch and is_trivial(started, config.lenses.values()):
        click.echo("Note: this change is only a few lines, and may not need a review.", err=True)
    if dry_run:
        preview.show(Ledger(started), output_format)
        raise SystemExit(exits.PASSES)
    run = Run.create(started)
    watching.announce(run.read())
    return run


def _is_path(word: str) -> bool:
    """Nobody means "plan.md" as a question, whether or not they have spelt it right."""
    from loyal_critic.convene.target import is_range

    named = Path(word).suffix[1:].isalpha() and Path(word).suffix.isascii() and " " not in word
    return (
        os.path.lexists(word) or word == "-" or (named and "://" not in word and not is_range(word))
    )
