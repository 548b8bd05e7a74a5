"""Loaded by every Python that a proof starts, which may be far older than ours.

It leaves the note `touched-N` when a function that holds a line of place N is entered, or, for
lines outside any function, their module. It leaves `peeked` if the script opens source itself.
"""

import os
import sys
import threading

NOTES = os.environ["LOYAL_CRITIC_NOTES"]
with open(os.path.join(NOTES, "watched.json"), encoding="utf-8") as listing:
    WATCHED = eval(listing.read())  # importing json would take longer than many a script
LIBRARY = os.path.dirname(os.__file__)
IS_FUNCTION = 1  # CO_OPTIMIZED
targets = {}
unreached = {place[0] for places in WATCHED["cited"].values() for place in places}


def note(name, text=""):
    with open(os.path.join(NOTES, name), "w") as file:
        file.write(text)


def functions(code):
    """Each named function with its first and last line, outer ones first."""
    import dis

    for inner in code.co_consts:
        if isinstance(inner, type(code)):
            nested = list(functions(inner))
            if inner.co_flags & IS_FUNCTION and not inner.co_name.startswith("<"):
                lines = [line for _, line in dis.findlinestarts(inner) if line]
                last = max(lines + [end for _, _, end in nested] + [inner.co_firstlineno])
                yield inner.co_name, inner.co_firstlineno, last
            yield from nested


def cited_in(filename):
    """By the name and first line of a piece of code, the places that it holds."""
    path = os.path.realpath(filename)
    if path not in WATCHED["cited"]:
        return {}
    with open(path, "rb") as file:
        spans = list(functions(compile(file.read(), path, "exec", dont_inherit=True)))
    found = {}
    for place, first, last in WATCHED["cited"][path]:
        holders = ([s[:2] for s in spans if s[1] <= n <= s[2]] for n in range(first, last + 1))
        for code in {holder[-1] for holder in holders if holder} or {("<module>", 0)}:
            found.setdefault(code, []).append(place)
    return found


def trace(frame, event, argument):
    code = frame.f_code
    if code.co_filename not in targets:
        targets[code.co_filename] = cited_in(code.co_filename)
    line = 0 if code.co_name == "<module>" else code.co_firstlineno
    for place in targets[code.co_filename].pop((code.co_name, line), ()):
        unreached.discard(place)
        note("touched-" + str(place))
    if not unreached:
        sys.settrace(None)  # from here on, the code runs as fast and as deep as it would


def audit(event, arguments):
    if event != "open" or not isinstance(arguments[0], (str, os.PathLike)):
        return
    path = os.path.abspath(arguments[0])
    if path not in WATCHED["sources"]:
        return
    frame = sys._getframe(1)
    while frame and is_plain_reader(frame.f_code.co_filename):
        frame = frame.f_back
    if frame and os.path.abspath(frame.f_code.co_filename) == WATCHED["script"]:
        note("peeked", path)


def is_plain_reader(filename):
    """Importing a file, running it and printing a traceback all open it too."""
    module = os.path.relpath(filename, LIBRARY).split(os.sep)[0]
    return module.replace(".py", "") in ("pathlib", "inspect", "linecache", "tokenize")


def load_the_next():
    """This module hides any other of its name, and Homebrew's sets up its paths."""
    for folder in sys.path:
        path = os.path.join(folder, "sitecustomize.py")
        if path != __file__ and os.path.isfile(path):
            with open(path) as file:
                exec(compile(file.read(), path, "exec"), {"__file__": path, "__name__": __name__})
            return


if hasattr(sys, "addaudithook"):
    sys.addaudithook(audit)
if WATCHED["cited"]:
    threading.settrace(trace)
    sys.settrace(trace)
load_the_next()
