"""The readable files in a run's folder. Each can be made again from the log."""

from loyal_critic import results
from loyal_critic.render import markdown
from loyal_critic.store import Run


def write(run: Run) -> None:
    run.save("verdict.md", markdown.render(results.standing(run)))
