"""Which lenses a target calls for: by what its changed lines do, or else by its words."""

import re
from collections.abc import Iterable, Iterator

from loyal_critic.core.events import Started
from loyal_critic.core.matter import Exhibit, Matter
from loyal_critic.core.rubric import Seat
from loyal_critic.core.sources import is_prose

SAMPLE_CHARS = 400_000
ENOUGH_SIGNALS = 3  # past this, what is at stake decides the order
TRIVIAL_LINES = 4
TRIVIAL_CHARS = 400

_BY_STAKES = ("security", "architecture", "performance", "product", "maintainability")
_WITHOUT_SIGNALS = ("product", "maintainability", "architecture", "security", "performance")
_TESTS = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|fixtures)/|(?:^|/)test_|[._](?:test|spec)\."
)
_COMMENT = re.compile(r"\s*(?:#|//|/?\*|--|>>>)")

# What code does, as words in its changed lines, with identifiers taken apart.
_DOES = {
    "security": {
        "checks a signature or a digest": r"hmac|compare digest|(?:verify|check|valid\w*) sig\w*"
        r"|unsign\w*|signer|bad signature|sha ?(?:1|256|512)|md5|bcrypt|argon2|(?:en|de)crypt\w*",
        "escapes or cleans text": r"\w*escape[ds]?|escaping|saniti[sz]\w+|inner html|mark safe"
        r"|markup|safe join|secure filename",
        "decides who may do what": r"auth|auth(?:enticat|ori[sz])\w+|login|passwords?|permissions?"
        r"|is admin|csrf|cors|jwt|oauth|(?:access|api|bearer|refresh) (?:token|key)|secrets?"
        r"|cookies?|masked",
        "runs or loads what it is given": r"eval|exec|subprocess|popen|os system|shell true"
        r"|child process|pickle|yaml load|extractall|select \S+ from|sql",
        "moves money": r"payments?|refunds?|billing|stripe|invoices?",
        "opens a connection or a path": r"ssl|tls|redirect|uploads?|urlopen|realpath|chmod",
    },
    "architecture": {
        "changes stored data": r"migrations?|(?:alter|drop|create) (?:table|column|index)|backfill",
        "changes a public contract": r"deprecat\w+|breaking change|proto3|openapi",
    },
    "performance": {
        "caches": r"(?:lru|ttl) cache|memoi[sz]\w+|cache (?:key|get|set|size)|evict\w*",
        "runs work side by side": r"(?:thread|process|connection|worker) pool|semaphore|mutex"
        r"|asyncio gather|promise all|threading",
        "handles bulk data": r"batch size|bulk|paginat\w+|fetch ?all|(?:prefetch|select) related",
    },
}
_DEFINITION = re.compile(r"(?:export )?(?:async )?(?:def|class|function|func|pub fn) ([A-Za-z]\w*)")
_QUERY = re.compile(r"\b(?:await|fetch|requests\.\w+|execute|query|objects\.\w+)[ (]")


def ranked(matter: Matter, lenses: Iterable[Seat]) -> list[tuple[Seat, list[str]]]:
    """The lenses, best match first, each with the reasons that were found for it."""
    code = [e for e in matter.exhibits if e.kind != "text" and not is_prose(e.name)]
    code = [exhibit for exhibit in code if not _TESTS.search(exhibit.name)] or code
    share = SAMPLE_CHARS // max(1, len(matter.exhibits))
    written = _words("\n".join(line for e in code for line in _lines(e.shown[:share], e.kind)))
    documents = [] if code else [exhibit.shown[:share] for exhibit in matter.exhibits]
    said = _words(" ".join((matter.question, matter.brief, *documents)))
    names = _words(" ".join(exhibit.name for exhibit in code))

    def reasons(lens: Seat) -> Iterator[str]:
        does = _DOES.get(lens.name, {})
        yield from (
            what for what, how in does.items() if re.search(f" (?:{how}) ", written + names)
        )
        yield from dict.fromkeys(
            what for e in code for name, what in _shapes(e) if name == lens.name
        )
        # In code a word such as "index" or "token" says little, so there it counts only for a
        # lens that has no other way to be chosen.
        text = said if lens.name in _BY_STAKES else said + written + names
        yield from (f"mentions {signal}" for signal in lens.signals if _occurs(signal, text))

    def place(item: tuple[Seat, list[str]]) -> tuple[int, int]:
        lens, found = item
        order = _BY_STAKES if found else _WITHOUT_SIGNALS
        own_lens = -1 if found else len(order)  # a user's own comes first if it matches, else last
        rank = order.index(lens.name) if lens.name in order else own_lens
        if found and code and lens.name == "security":  # one signal is enough
            return -ENOUGH_SIGNALS, rank
        return -min(len(found), ENOUGH_SIGNALS), rank

    return sorted(((lens, list(reasons(lens))) for lens in lenses), key=place)


def is_trivial(started: Started, lenses: Iterable[Seat]) -> bool:
    """A change of a few lines, with no earlier issue open and nothing that calls for a lens."""
    matter = started.matter
    files = (*matter.exhibits, *matter.listed)
    if started.entries or len(files) > TRIVIAL_LINES or any(not e.patch for e in matter.exhibits):
        return False
    hunks = "\n".join(exhibit.patch.partition("\n@@")[2] for exhibit in matter.exhibits)
    changed = re.findall(r"^[+-].*", hunks, re.MULTILINE)
    if len(changed) > TRIVIAL_LINES or sum(map(len, changed)) > TRIVIAL_CHARS:
        return False
    return not any(reasons for _, reasons in ranked(matter, lenses))


def _lines(shown: str, kind: str, signs: str = "+-") -> list[str]:
    """The lines of code that are at issue: of a change, only those that it adds or removes."""
    lines = shown.split("\n")
    if kind == "change":
        hunks = shown.partition("\n@@")[2].split("\n")[1:]
        lines = [line[1:] for line in hunks if line and line[0] in signs]
    return [line for line in lines if not _COMMENT.match(line)]


def _shapes(exhibit: Exhibit) -> Iterator[tuple[str, str]]:
    """What shows in the shape of a change, and in no word of it."""
    added, removed = (_lines(exhibit.shown[:SAMPLE_CHARS], exhibit.kind, sign) for sign in "+-")
    gone = [line for line in removed if _DEFINITION.match(line) and line not in added]
    if exhibit.kind == "change" and gone:
        yield "architecture", "changes or removes a public definition"
    loop = None
    for line in filter(str.strip, added):
        depth = len(line) - len(line.lstrip())
        loop = loop if loop is not None and depth > loop else None
        if loop is not None and _QUERY.search(line):
            yield "performance", "makes a request or a query in a loop"
        if loop is None and re.match(r"\s*(?:for|while)\b", line):
            loop = depth


def _words(text: str) -> str:
    """As lower-case words, with identifiers taken apart."""
    return " ".join(["", *re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+", text), ""]).lower()


def _occurs(signal: str, words: str) -> bool:
    return any(f" {signal.lower()}{ending} " in words for ending in ("", "s", "ed", "ing", "ion"))
