import pytest

from loyal_critic.intake import Project, gather
from support.repo import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "project")


@pytest.fixture
def take(repo):
    """Gathers a matter in the repository."""
    return lambda **request: gather(Project.at(repo.root), **request)
