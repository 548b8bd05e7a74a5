"""What Word works out when it shows a paragraph: its heading level, and its number in a list."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

_ROMAN = (("c", 100), ("xc", 90), ("l", 50), ("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4))


def tag(element: Any) -> str:
    """Without its namespace, of which the strict and the usual format each have their own."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Any, name: str) -> str:
    pairs = () if element is None else element.attrib.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), "")


def is_on(element: Any) -> bool:
    return element is not None and attribute(element, "val") not in ("0", "false", "off")


def value_at(element: Any, *path: str) -> str:
    return attribute(element.find("/".join(f"{{*}}{name}" for name in path)), "val")


class Styles:
    def __init__(self, roots: Iterable[Any]) -> None:
        ids = {"style": "styleId", "num": "numId", "abstractNum": "abstractNumId"}
        self._defined = {
            (tag(element), attribute(element, ids[tag(element)])): element
            for root in roots
            for element in root
            if tag(element) in ids
        }
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def heading(self, paragraph: Any) -> int:
        """0 for body text. A style's id is in the author's language, but its name is in English."""
        for holder in self._lineage(paragraph):
            if level := value_at(holder, "pPr", "outlineLvl"):
                return (int(level) + 1) % 10
            if named := re.fullmatch(r"heading (\d)|title", value_at(holder, "name"), re.I):
                return int(named[1] or 1)
        return 0

    def label(self, paragraph: Any) -> str:
        """Such as "3.2" or "-". It counts, so it is asked once for each paragraph, in order."""
        name, depth = (
            self._inherited(paragraph, "pPr", "numPr", key) or "0" for key in ("numId", "ilvl")
        )
        if (instance := self._defined.get(("num", name))) is None:
            return ""
        scheme, level = value_at(instance, "abstractNumId"), min(int(depth), 8)
        common = self._defined.get(("abstractNum", scheme), instance)
        defined = (*common.iter("{*}lvl"), *instance.iter("{*}lvl"))
        levels = {int(attribute(element, "ilvl")): element for element in defined}
        if level not in levels or value_at(levels[level], "numFmt") == "bullet":
            return "  " * level + "-"
        counts = {n: count for n, count in self._counts[scheme].items() if n <= level}
        starts = {n: int(value_at(element, "start") or 1) for n, element in levels.items()}
        counts[level] = counts.get(level, starts[level] - 1) + 1
        for override in instance.findall("{*}lvlOverride"):
            if attribute(override, "ilvl") == str(level) and (name, level) not in self._begun:
                counts[level] = int(value_at(override, "startOverride") or counts[level])
        self._counts[scheme] = counts
        self._begun.add((name, level))
        numbers = {
            f"%{n + 1}": _spelled(count, value_at(levels[n], "numFmt"))
            for n, count in (starts | counts).items()
            if n in levels
        }
        pattern = value_at(levels[level], "lvlText")
        return re.sub(r"%\d", lambda found: numbers.get(found[0], ""), pattern)

    def _inherited(self, paragraph: Any, *path: str) -> str:
        return next(filter(None, (value_at(one, *path) for one in self._lineage(paragraph))), "")

    def _lineage(self, paragraph: Any) -> Iterator[Any]:
        yield paragraph
        name, seen = value_at(paragraph, "pPr", "pStyle"), set()
        while name not in seen and (style := self._defined.get(("style", name))) is not None:
            yield style
            seen.add(name)
            name = value_at(style, "basedOn")


def _spelled(number: int, kind: str) -> str:
    text = str(number)
    if kind.endswith("Letter") and 0 < number < 400:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif kind.endswith("Roman") and 0 < number < 400:
        text = ""
        for letters, worth in (*_ROMAN, ("i", 1)):
            text, number = text + letters * (number // worth), number % worth
    return text.upper() if kind.startswith("upper") else text
