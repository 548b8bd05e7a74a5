"""SIGTERM, and the SIGHUP of a closed terminal, wait until every run has left its report."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

ENDING = (signal.SIGTERM, signal.SIGHUP)

_stops: list[Callable[[], object]] = []
_before: dict[int, Any] = {}
_caught: list[int] = []


@contextmanager
def handled(handler: Callable[[int, Any], object]) -> Iterator[None]:
    before = _handle(handler)
    try:
        yield
    finally:
        _restore(before)


@contextmanager
def held_back(stop: Callable[[], object]) -> Iterator[None]:
    """Such a signal calls `stop`. It has its usual effect once the last of these blocks is left."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    loop = asyncio.get_running_loop()

    def catch(number: int, frame: Any) -> None:
        _caught.append(number)
        if len(_caught) == 1:
            for each in _stops:
                loop.call_soon_threadsafe(each)

    if not _stops:
        _before.update(_handle(catch))
    _stops.append(stop)
    if _caught:
        loop.call_soon(stop)
    try:
        yield
    finally:
        _stops.remove(stop)
        if not _stops:
            _restore(_before)
            if _caught:
                first = _caught[0]
                _caught.clear()
                signal.raise_signal(first)


def _handle(handler: Callable[[int, Any], object]) -> dict[int, Any]:
    """One that is ignored, as under nohup, stays so."""
    heeded = (number for number in ENDING if signal.getsignal(number) != signal.SIG_IGN)
    return {number: signal.signal(number, handler) for number in heeded}


def _restore(before: dict[int, Any]) -> None:
    while before:
        signal.signal(*before.popitem())
