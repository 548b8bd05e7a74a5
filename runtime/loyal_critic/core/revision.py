"""A state of the project other than the user's checkout, and all it takes to lay it out again."""

from loyal_critic.core.value import Frozen


class Revision(Frozen):
    base: str  # a commit, or the empty tree
    head: str  # a commit; of staged work, the base again
    staged: tuple[str, ...] = ()  # what the index has over the base, as `update-index` takes it
    branch: str = ""  # the name by which an appeal finds its later commits
    pull: str = ""  # the address of its pull request
    folder: str = ""  # where its private copy stands while the run goes on

    @property
    def is_final(self) -> bool:
        """One commit, or a range that ends at one, has no later state."""
        return not (self.pull or self.branch or self.staged or self.base == self.head)
