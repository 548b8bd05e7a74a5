"""Which tests get the `slow` mark without asking: those that start a client or another program."""

import inspect
import subprocess
from functools import cache
from pathlib import Path

from support.messages_api import MessagesAPI
from support.openai_api import OpenAIAPI, configure_codex

TESTS = Path(__file__).parents[1]
SLOW_FIXTURES = {"api", "outer_env"}  # what a real client talks to, and what pip needs
SIGNS = (subprocess, MessagesAPI, OpenAIAPI, configure_codex)
QUICK_MODULES = {"support.repo", "support.hook"}  # git and the hook start in milliseconds


def is_slow(item):
    if SLOW_FIXTURES & set(item.fixturenames):
        return True
    fixtures = (inspect.unwrap(getattr(item.module, name, None)) for name in item.fixturenames)
    return any(map(_starts_a_program, filter(inspect.isfunction, (item.function, *fixtures))))


@cache
def _starts_a_program(function):
    """Whether it names one of the signs, itself or through any chain of the tests' own helpers."""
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
    if inspect.isclass(helper):
        return list(filter(inspect.isfunction, vars(helper).values()))
    if not inspect.isfunction(helper):
        return []
    helper = getattr(getattr(helper, "hypothesis", None), "inner_test", helper)
    helper = inspect.unwrap(helper)
    ours = Path(helper.__code__.co_filename).is_relative_to(TESTS)
    if not ours or helper.__module__ in QUICK_MODULES:
        return []
    return [helper.__globals__.get(name) for name in _names(helper.__code__)]


def _names(code):
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner)
