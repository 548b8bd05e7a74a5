import shutil

import pytest

from loyal_critic import config
from loyal_critic.intake import Project
from support.plugin import ROOT
from support.script import QUIET, convened, hold


@pytest.fixture
def project(tmp_path):
    shutil.copytree(ROOT / "examples/config", tmp_path / ".loyal-critic")
    return tmp_path


def test_the_sample_config_puts_its_lens_seat_and_rubric_to_work(project):
    review, council = hold(project, QUIET, "review"), hold(project, QUIET)
    assert "screen reader" in review.sent("1/opening/accessibility")
    assert "You will be woken" in council.sent("1/opening/on-call")
    assert review.ledger.terms.rubric.criteria[1].id == "reaches-callers"
    assert config.load(Project.at(project)).defaults.fail_on == "revise"


def test_without_the_config_the_lens_is_recommended_and_the_seat_is_on_call(project):
    (project / ".loyal-critic" / "config.yaml").unlink()
    page = {"page": "<div onclick=open() tabindex=-1 aria-hidden>"}
    assert convened(project, "review", passages=page).read().seats[0].name == "accessibility"
    assert "on-call" in [seat.name for seat in convened(project).read().terms.on_call]
