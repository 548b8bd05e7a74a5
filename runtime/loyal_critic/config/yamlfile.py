"""YAML into a typed value. Every error reads "name:line: cause"."""

import re
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from loyal_critic.core.errors import BadInput
from loyal_critic.core.text import clip
from loyal_critic.core.value import from_plain
from loyal_critic.intake.text import decode

T = TypeVar("T")

_Loader: Any = type("_Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_yaml_str)
_MAX_DEPTH = 40
_MAX_VALUES = 200_000
_UNKNOWN = "unexpected_keyword_argument"
_TABBED = re.compile(r" *\t")
_ADVICE = {  # by the character at which the syntax goes wrong
    **dict.fromkeys("*!", "Text that begins with * or ! must be in quotes."),
    ":": "Check the indentation, and quote text that holds ': '.",
}
_IN_YAML_TERMS = {
    "string": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "tuple": "a list such as [a, b]",
    "dict": "`key: value` lines",
    "dataclass": "`key: value` lines",
}


def text_of(data: bytes, name: str) -> str:
    if (text := decode(data)) is None:
        raise BadInput(f"{name}:1: this is not UTF-8 text. Save it as that.")
    return text


def load(text: str, name: str, type: type[T], given: dict[str, Any] | None = None) -> T:
    """`given` holds fields that come from elsewhere, which the file may not set."""
    root, data = _parse(text, name)
    if given and isinstance(data, dict):
        for key in given.keys() & data.keys():
            raise error_at(text, name, key, f"`{key}` is not set in the file. Remove this line.")
        data |= given
    while True:
        try:
            return from_plain(data, type)
        except ValidationError as error:
            # A misspelt key comes first, since it explains a missing one.
            problem = max(error.errors(), key=lambda p: p["type"] == _UNKNOWN)
            if not _mend(data, root, problem):
                raise BadInput(f"{name}:{_explain(root, problem, type)}") from None


def error_at(
    text: str, name: str, key: str | int, cause: str, under: Sequence[str | int] = ()
) -> BadInput:
    """An error about a key or an item of a file that is valid YAML. `under` leads to its parent."""
    node = _find(_parse(text, name)[0], (*under, key) if isinstance(key, int) else under)
    return BadInput(f"{name}:{_key_line(node, str(key))}: {cause}")


def keys(text: str, name: str) -> list[str]:
    """The top-level keys, before any type is asked of them."""
    data = _parse(text, name)[1]
    return [str(key) for key in data] if isinstance(data, dict) else []


def _parse(text: str, name: str) -> tuple[yaml.Node | None, Any]:
    try:
        _check_events(text)
        loader = _Loader(text)
        root = loader.get_single_node()
        data = loader.construct_document(root) if root else None
    except yaml.MarkedYAMLError as error:
        raise BadInput(f"{name}:{_syntax(error, text)}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise BadInput(f"{name}:{line}: remove the character U+{error.character:04X}.") from None
    except (ValueError, KeyError, AttributeError) as error:  # a value that its tag cannot build
        raise BadInput(f"{name}:1: a value is not valid ({error}). Put it in quotes.") from None
    return root, {} if data is None else data


def _check_events(text: str) -> None:
    """Refuses a repeated key, and nesting or aliases that would exhaust the stack or memory."""
    total = 0
    sizes: dict[str | None, int] = {}
    stack: list[tuple[Any, int, list[Any]]] = []  # open collections: event, total then, children
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.NodeEvent):
            total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
            if stack:
                stack[-1][2].append(event)
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append((event, total - 1, []))
        elif isinstance(event, yaml.CollectionEndEvent):
            start, before, children = stack.pop()
            sizes[start.anchor] = total - before
            if isinstance(start, yaml.MappingStartEvent):
                _check_keys(children[::2])
        if len(stack) > _MAX_DEPTH or total > _MAX_VALUES:
            raise _refusal(event, "too deeply nested, or too large with its aliases written out")


def _check_keys(events: list[Any]) -> None:
    seen = set()
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            if event.value in seen:
                raise _refusal(event, f"`{event.value}` is set twice. Keep one")
            seen.add(event.value)


def _refusal(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _syntax(error: yaml.MarkedYAMLError, text: str) -> str:
    """The parser's own words, and advice that goes by what the text has at that place."""
    lines = text.split("\n")
    row, column = _origin(error, lines)
    line, number = lines[row], row + 1
    for at, earlier in enumerate(lines[:number], 1):
        if re.match(r"[ -]*(\w+:)?\xa0", earlier):
            return f"{at}: this line has a no-break space, as copied from a web page. Retype it."
    if line.startswith("```"):
        return f"{number}: this is a Markdown code fence. Remove the lines of backticks."
    if _TABBED.match(line):
        return f"{number}: YAML is indented with spaces. Replace the tab."
    cause = ", ".join(filter(None, (error.context, error.problem)))
    return f"{number}: {cause}. {_ADVICE.get(line[column : column + 1], '')}".rstrip()


def _origin(error: yaml.MarkedYAMLError, lines: list[str]) -> tuple[int, int]:
    """What was left open is noticed only later, but went wrong where it began."""
    began, noticed = error.context_mark, error.problem_mark

    def place(mark: yaml.Mark | None) -> tuple[int, int]:
        return (min(mark.line, len(lines) - 1), mark.column) if mark else (0, 0)

    row, column = place(began)
    opener = lines[row][column : column + 1]
    if isinstance(error, yaml.scanner.ScannerError):  # within a quote, a key or another token
        is_open = opener in ("'", '"') or not _TABBED.match(lines[place(noticed)[0]])
    else:
        is_open = isinstance(error, yaml.parser.ParserError) and opener in ("[", "{")
    return place(began if began and is_open else noticed)


def _find(node: yaml.Node | None, path: Sequence[str | int]) -> yaml.Node | None:
    for step in path:
        if isinstance(node, yaml.MappingNode):
            node = next((value for key, value in node.value if key.value == step), node)
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
    return node


def _mend(data: Any, root: yaml.Node | None, problem: ErrorDetails) -> bool:
    """Reads a value as its writer meant it: `no` or 1.10 as text, a key left blank as unset."""
    path, value = problem["loc"], problem["input"]
    node = _find(root, path)
    if not path or not isinstance(node, yaml.ScalarNode) or problem["type"] == _UNKNOWN:
        return False
    for step in path[:-1]:
        data = data[step]
    if value is None and isinstance(data, dict) and path[-1] in data:
        del data[path[-1]]
        return True
    if problem["type"] == "string_type" and value is not None:
        data[path[-1]] = node.value
        return True
    return False


def _explain(root: yaml.Node | None, problem: ErrorDetails, type: type[Any]) -> str:
    path, kind = problem["loc"], problem["type"]
    if kind in (_UNKNOWN, "invalid_key"):
        known = "" if path[:-1] else ", ".join(field.name for field in fields(type))
        fix = f"The keys are: {known}." if known else "Check its spelling and indentation."
        line = _key_line(_find(root, path[:-1]), str(path[-1]))
        return f"{line}: unknown key `{path[-1]}`. {fix}"
    cause = f"{problem['msg'].removeprefix('Input ')}, not {clip(repr(problem['input']), 60)}"
    if kind == "missing":
        cause, path = f"missing key `{path[-1]}`", path[:-1]
    elif wanted := _IN_YAML_TERMS.get(kind.removesuffix("_type").removesuffix("_parsing")):
        cause = f"expected {wanted}"
    node = _find(root, path)
    key = next((f"`{step}`: " for step in reversed(path) if isinstance(step, str)), "")
    return f"{node.start_mark.line + 1 if node else 1}: {key}{cause[0].lower()}{cause[1:]}."


def _key_line(node: yaml.Node | None, name: str) -> int:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    found = next((key for key, _ in pairs if key.value == name), node)
    return found.start_mark.line + 1 if found else 1
