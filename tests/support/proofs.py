"""A small project with a planted regression, and a way to run scripts against it."""

import tempfile
import textwrap
from pathlib import Path

from loyal_critic.core.proofs import Place, Script
from loyal_critic.intake import Project, gather
from loyal_critic.sandbox import Sandbox, Setup
from support.repo import Repo
from support.script import cite, objection

PRICES = "src/shop/prices.py"
GOOD = '''\
def total(prices):
    """The sum, in cents."""
    return sum(prices)


def label(cents):
    return f"{cents / 100:.2f}"
'''
BAD = GOOD.replace("sum(prices)", "sum(set(prices))")
CITED = Place(path=PRICES, line=3, end_line=3)
SHOWS_IT = """\
from shop.prices import total

got = total([5, 5])
if got != 10:
    print(f"FAIL: total([5, 5]) gave {got}")
    raise SystemExit(1)
"""


def shop(root, more=None):
    """The regression is uncommitted."""
    repo = Repo(root)
    ignored = ".venv\nnode_modules\nlocal.txt\n"
    repo.commit({PRICES: GOOD, "src/shop/__init__.py": "", ".gitignore": ignored, **(more or {})})
    return repo.write({PRICES: BAD})


def sandbox(repo, matter=None, **setup):
    matter = matter or gather(Project.at(repo.root), diff=True)
    return Sandbox(matter, Setup(**setup), Path(tempfile.gettempdir(), "private"))


def script(text, language="python"):
    return Script(language=language, text=textwrap.dedent(text))


def prove(repo, text, places=(CITED,), language="python", **setup):
    with sandbox(repo, **setup) as box:
        return box.prove(script(text, language), places)


DROPS = objection("Equal prices count once.", cite("sum(set(prices))", PRICES, 3), severity="major")


def written(*covers, text=SHOWS_IT):
    said = {"input": "total([5, 5])", "expected": "10"}
    return {"covers": list(covers or ["C1"]), **said, "language": "python", "script": text}


def scripts(*written, untestable=()):
    """A prover's reply."""
    return {"scripts": list(written), "untestable": list(untestable)}
