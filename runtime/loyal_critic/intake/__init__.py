"""Text, files and git changes become a frozen matter.

    project = Project.at(Path.cwd())
    matter = gather(project, diff=True)
    settings = config.load(project, matter.base)

`matter.base` is the merge base for a branch, HEAD for uncommitted work and for patches, and empty
where the matter is no change or there is no repository.
"""

from loyal_critic.intake.assemble import NothingToReview, gather
from loyal_critic.intake.project import Project
from loyal_critic.intake.reread import current

__all__ = ["NothingToReview", "Project", "current", "gather"]
