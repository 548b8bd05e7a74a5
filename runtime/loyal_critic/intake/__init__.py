"""Text, files and git changes become a frozen matter.

    project = Project.at(Path.cwd())
    matter, base = gather_with_base(project, diff=True)
    settings = config.load(project, base)

`base` is the revision that a change starts from: the merge base for a branch, HEAD for
uncommitted work and for patches, None where the matter is no change or there is no repository.
`gather` takes the same arguments and returns the matter alone.
"""

from loyal_critic.intake.assemble import NothingToReview, gather, gather_with_base
from loyal_critic.intake.project import Project

__all__ = ["NothingToReview", "Project", "gather", "gather_with_base"]
