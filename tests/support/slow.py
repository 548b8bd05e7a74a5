"""Which tests get the `slow` mark without asking. The rest run in memory, on fixed examples."""

import inspect
import subprocess
from functools import cache
from pathlib import Path

from hypothesis import is_hypothesis_test

from support.messages_api import MessagesAPI
from support.openai_api import OpenAIAPI

TESTS = str(Path(__file__).parents[1])
SIGNS = (subprocess, MessagesAPI, OpenAIAPI)  # a model server is there for a real client


def is_slow(item):
    fixtures = (found[-1].func for found in item._fixtureinfo.name2fixturedefs.values())
    return is_hypothesis_test(item.function) or any(map(_shows_a_sign, (item.function, *fixtures)))


@cache
def _shows_a_sign(function):
    """Whether it names one, itself or through any chain of the tests' own helpers."""
    seen, ahead = set(), [function]
    while ahead:
        found = ahead.pop()
        if any(found is sign for sign in SIGNS):
            return True
        if id(found) not in seen:
            seen.add(id(found))
            ahead += _used_by(found)
    return False


def _used_by(helper):
    if isinstance(helper, dict | tuple):  # a table of cases
        return list(helper.values() if isinstance(helper, dict) else helper)
    if inspect.isclass(helper):
        return list(filter(inspect.isfunction, vars(helper).values()))
    return _named_in(helper) if inspect.isfunction(helper) else []


@cache
def _named_in(function):
    function = inspect.unwrap(function)
    if not function.__code__.co_filename.startswith(TESTS):
        return []
    return [function.__globals__[n] for n in _names(function.__code__) if n in function.__globals__]


def _names(code):
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner)
