import pytest
from hypothesis import given
from hypothesis import strategies as st

from loyal_critic import config
from loyal_critic.config import yamlfile
from loyal_critic.convene.first_event import convene
from loyal_critic.convene.request import Request
from loyal_critic.core.errors import BadInput
from loyal_critic.core.rubric import Rubric, Seat
from loyal_critic.intake import Project, gather

SEAT = "title: Accessibility\nbrief: Speak for people who use screen readers.\n"
RUBRIC = """\
criteria:
  - id: real
    question: Is it real?
severities: {blocker: b, major: m, minor: n}
merits:
  - id: cost
    question: Is it cheap?
    weight: 2
"""


@pytest.fixture
def load(repo):
    def load(project=None, user=None):
        repo.write({f".loyal-critic/{name}": text for name, text in (project or {}).items()})
        repo.write({config.user_folder() / name: text for name, text in (user or {}).items()})
        return config.load(Project.at(repo.root))

    return load


def test_the_built_in_library_loads_with_no_defaults_set(load):
    found = load()
    assert found.seats["red-team"].name == "red-team"
    assert "contrarian" in found.lenses and set(found.rubrics) == {"plan", "code", "decision"}
    assert found.defaults == config.Defaults()


def test_the_user_may_replace_anything_and_the_project_may_add_and_pick(load):
    found = load(
        user={
            "config.yaml": "model: opus\nbudget: 2\nrounds: 2\nfail_on: revise\nlenses: [product]",
            "seats/red-team.yaml": SEAT + "model: haiku\n",
        },
        project={
            "config.yml": "lenses: [a11y, security]\nrubric: ours\nfail_on: block\n",
            "lenses/a11y.yaml": SEAT.replace("\n", "\r\n").encode("utf-16"),
            "rubrics/ours.yaml": RUBRIC,
            "README.md": "Not config.",
        },
    )
    assert found.seats["red-team"].model == "haiku"
    assert found.lenses["a11y"].title == "Accessibility"
    assert found.defaults == config.Defaults(
        model="opus",
        budget=2,
        rounds=2,
        fail_on="revise",
        lenses=("a11y", "security"),
        rubric="ours",
    )


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        *(
            ("config.yaml", f"rounds: 2\n{key}: 1\n", f"2: a project may not set `{key}`")
            for key in ("model", "judge", "budget", "timeout", "deep", "endpoint", "command")
        ),
        ("config.yaml", "<<: {budget: 99}\n", "1: a project may not set `budget`"),
        ("seats/x.yaml", SEAT + "model: codex\n", "3: a project may not set `model`"),
        ("lenses/security.yaml", SEAT, "1: a project may not replace"),
        ("lenses/Red-Team.yaml", SEAT, "1: a project may not replace"),
        ("seats/judge.yaml", SEAT, "1: a project may not replace"),
        ("seats/mine.yaml", SEAT, "1: a project may not replace"),
        ("rubrics/code.yaml", RUBRIC, "1: a project may not replace"),
        ("seats/x.yaml", SEAT + "name: judge\n", "3: `name` is not set in the file"),
        ("seats/my seat.yaml", SEAT, "1: rename the file"),
        ("config.yaml", "\nlenses: [secrity]\n", "2: `lenses` names `secrity`.*security"),
        ("config.yaml", "#" * 70_000, "1: the file is larger"),
    ],
    ids=lambda value: value[:24],
)
def test_what_a_project_may_not_do_is_refused_by_name_line_and_cause(load, name, text, error):
    with pytest.raises(BadInput, match=f"^.loyal-critic/{name}:{error}"):
        load(project={name: text}, user={"seats/mine.yaml": SEAT})


@pytest.mark.parametrize("inner", ["", "/seats", "/seats/x.yaml"])
def test_a_projects_config_is_never_read_through_a_link(repo, tmp_path, inner):
    repo.write({tmp_path / "outside/seats/x.yaml": SEAT})
    link = repo.root / f".loyal-critic{inner}"
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(f"{tmp_path}/outside{inner}")
    for base in (None, repo.commit()):
        with pytest.raises(BadInput, match="may not be a link"):
            config.load(Project.at(repo.root), base)


def test_a_change_is_judged_by_the_config_of_its_base(repo):
    project = Project.at(repo.root)
    repo.write({".loyal-critic/config.yaml": "rounds: 3\n", ".loyal-critic/seats/x.yaml": SEAT})
    assert config.load(project, gather(project, diff=True).base).defaults.rounds is None
    repo.commit()
    repo.branch("work").commit({".loyal-critic/config.yaml": "rounds: 1\n"})
    found = config.load(project, gather(project, default_to_branch=True).base)
    assert found.defaults.rounds == 3 and "x" in found.seats


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (RUBRIC.replace("weight: 2", "weight: 20"), "8: `weight`: .*less than or equal to 10"),
        (RUBRIC.replace("weight: 2", "weight: heavy"), "8: `weight`: expected a whole number"),
        (RUBRIC.replace("weight", "wieght"), "8: unknown key `wieght`"),
        (RUBRIC + "    weight: 3\n", "9: `weight` is set twice"),
        (RUBRIC.replace("    question: Is it real?\n", ""), "2: .*missing key `question`"),
        (RUBRIC.replace("    weight", "\tweight"), "8: .*tab"),
        (RUBRIC.replace("Is it cheap?", "Cost: low?"), "7: .*quote"),
        (RUBRIC.replace("Is it real?", '"Is it real?'), "3: .*quoted"),
        (RUBRIC.replace("cheap", "\x1b"), r"7: .*U\+001B"),
        (RUBRIC + "x: !!python/name:os.getcwd\n", "9: .*tag"),
        (RUBRIC + "---\nx: 1\n", "9: .*single document"),
        (RUBRIC.replace("id: real", "id:\xa0real"), "2: .*no-break space"),
        (f"```yaml\n{RUBRIC}```\n", "1: .*code fence"),
        ("- a\n", "1: expected `key: value` lines"),
        ("- " * 50_000, "1: too deeply nested"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "1",
        ),
    ],
    ids=range(16),
)
def test_bad_yaml_gets_its_name_line_and_cause(text, error):
    with pytest.raises(BadInput, match=f"^r.yaml:{error}"):
        yamlfile.load(text, "r.yaml", Rubric, {"name": "r"})


def test_values_are_read_as_their_writer_meant_them():
    text = "name: 2024\ntitle: No\nbrief: 2026-13-45\nsignals: [401, on, 1.10]\nmodel:\n"
    assert yamlfile.load(text, "s", Seat) == Seat(
        "2024", "No", "2026-13-45", signals=("401", "on", "1.10")
    )
    assert yamlfile.load('budget: "2.5"\nlenses:\n', "c", config.Defaults).budget == 2.5
    assert yamlfile.load("# nothing yet\n", "c", config.Defaults) == config.Defaults()


pieces = "title|signals|angle|id|: |: |\n|\n|  |- |[|]|{|}|,|&a |*a|<<|? |!!set |!!int |1|~|=|'"


@given(st.lists(st.sampled_from(pieces.split("|"))).map("".join))
def test_any_text_gives_a_value_or_bad_input(text):
    try:
        assert yamlfile.load(text, "s", Seat, {"name": "s", "brief": "b"}).name == "s"
    except BadInput as error:
        assert str(error).split(":")[1].isdigit()


def test_exclusions_come_from_the_user_and_the_base_and_never_cover_the_config(repo):
    def taken():
        matter = convene(Request(command="review"), Project.at(repo.root))[0].matter
        return [e.name for e in matter.exhibits], [item.name for item in matter.listed]

    repo.commit({".loyal-critic/config.yaml": "exclude: [data/, '*.yaml']\n"})
    repo.branch("work").commit({".loyal-critic/config.yaml": "exclude: ['*']\n", "a.py": "a\n"})
    repo.commit({"data/x.csv": "x\n", "data/y.csv": "y\n", "b.py": "b\n"})
    assert taken() == ([".loyal-critic/config.yaml", "a.py", "b.py"], ["data/x.csv", "data/y.csv"])
    repo.write({config.user_folder() / "config.yaml": "exclude: [b.py, '!data/y.csv']\n"})
    assert taken() == ([".loyal-critic/config.yaml", "a.py", "data/y.csv"], ["b.py", "data/x.csv"])


@pytest.mark.parametrize(
    ("pattern", "cause"), [("'data\\'", "`exclude`"), ("*.jar", "in quotes"), ("!a/b", "in quotes")]
)
def test_an_exclusion_that_is_no_pattern_is_refused_with_its_line(load, pattern, cause):
    with pytest.raises(BadInput, match=rf"config\.yaml:[23]: .*{cause}"):
        load({"config.yaml": f"rounds: 1\nexclude:\n  - {pattern}\n"})
