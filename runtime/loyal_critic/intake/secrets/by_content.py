"""Where secrets stand in a text of ASCII, going by content.

Kingfisher knows the vendors' keys. The rules here add what it leaves out: passwords, which only
the name beside them gives away, and private keys, row by row, so that code between two key
headers is not taken for a key.
"""

import base64
import os
import re
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

Span = tuple[int, int]

MARK = re.compile(r"\[masked-[0-9a-f]{10}\]")
# The end of a name whose value is secret, in lower case.
SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)?|pwd|secret(?:_?key_?base)?|token|credentials?|auth|sig"
    r"|key(?:-data)?)"
)
HARMLESS = re.compile(r"(?i:true|false|yes|no|on|off|null|none|nil)|-?\d{1,5}(?:\.\d{1,3}){0,2}")

_PLAIN = r"""[^"'`\n]"""
_QUOTED = (
    rf"""[bru]?(?P<quote>\\?["'`])"""
    rf"""(?P<quoted>{_PLAIN}{{4,4096}}?|\w{{1,80}}'[\w!@#%^*-]{{1,80}})(?P=quote)"""
)
_BARE = r"""(?P<bare>[^\s"'`;&|<>(){}\[\],\\]{3,}+)"""
_LINKS = (  # between a name and its value
    r"""\\?["']?\]?(?:: ?[a-z&]{3,9})?[ \t]{0,40}(?::=|=>|[:=])[ \t]{0,40}"""
    r"(?:[(|>]-?\n[-+]?[ \t]{1,40})?",  # an assignment, perhaps over two lines
    r"""["'], ?(?=["'])""",  # get("NAME", "default")
    r"""["']?\s{1,40}[-+]?\s{0,40}value: |["'] value=""",  # Kubernetes, .NET
    r">(?=[^<\s]{4,200}</)",  # XML
    r""" (?:is:? )?|\((?=["'])""",  # prose, SQL, a Dockerfile, a setter
)
_NAMED = re.compile(
    rf"(?P<name>{SECRET_NAME})(?:_?(?:\d|prod|live|old|new))?"
    rf"(?P<link>{'|'.join(_LINKS)})(?:{_QUOTED}|{_BARE})"
)
_REST_OF_SETTING = re.compile(r"[^\s;&|]{0,200}")
_HELPER = re.compile(r"secret-access-key|api-secret|security-token|passphrase|consumer-key")
_LOADING = threading.Lock()
_PASSWORD = re.compile(r"pass(?:word|wd|phrase)$|[_.-](?:pass|pwd)$|^pwd$|(?:user|db|admin)pass$")
_KEY = re.compile(
    r"(?:api|access|secret|private|account|signing|encryption|master|licen[cs]e|auth|app|client)"
    r"[_.-]?key(?:-data)?$|secret|token$"
)
_NOT_OF_A_NAME = re.compile(r"[^\w.-]")
_SETTINGS = re.compile(r"\.(?:ya?ml|ini|cfg|conf|cnf|properties)(?:\.\w+)?$", re.IGNORECASE)
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PLACEHOLDER = re.compile(
    r"[$%]\(?[A-Za-z_]+\d?[%)]?s?|.{0,40}(?:\{(?:[\w. !:]{2,40})?\}|%s|\.\.\.).{0,40}"
    r"|<.*>|\{\{.*|(.)\1*|(?:\.{0,2}|~)/[a-z_./-]+|https?://[^@?]*"
    r"|(?i:(?:your|my|the|new|old|current)?[_ -]?(?:password|secret|token|api[_ -]?key|pass)"
    r"(?:[_ -]here)?)"
)
_ENDS_TEXT = re.compile(r"\*/|/\*|-->|[?%]>|</")  # what follows may be outside any string
_IN_PLACE = [
    re.compile(pattern)
    for pattern in (
        r"""://[^\s:/@"'`]{0,100}:(?!\d+/)([^\s"'`;|<>,]{1,200})@[\w\[$-]""",
        r"""://([A-Za-z0-9_-]{20,200})@\w""",
        r"""[Aa]uth ?=? ?\(["'][\w.@-]{1,80}["'], ?["']([^\s"'`]{4,200})["']\)""",
        r"""(?:Bearer|Basic|Authorization: [Tt]oken) ([\w.~+/-]{12,4096}=*)(?![\w(])""",
        r"""curl [^\n]{0,200}?(?:-u|--user) ["']?[\w.@-]{1,80}:([^\s"'`;&|<>]{4,200})""",
        r"""mysql(?:dump|admin)? [^\n]{0,200}?-p["']?(?<=[ "']-p|-p["'])([^\s"'`;&|<>]{4,200})""",
        r"""--password ([^\s"'`;&|<>-][^\s"'`;&|<>]{3,200})""",
        r"""IDENTIFIED BY '([^\s"'`]{4,200})'""",
        r"""A[KS]IA[A-Z0-9]{16}["', \t:]{1,6}([A-Za-z0-9+/]{40})(?![\w(])""",
        r"""k_live_([A-Za-z0-9]{16,200})(?<!pk_live_.{24})(?![\w(])""",
    )
]
_PRIVATE_KEY = re.compile(
    r"\s*-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\w\s+/=:,-]*-----\s*", re.ASCII
)
_KEY_HEAD = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d+")
_KEY_TAIL = re.compile(r"-----(?:END|BEGIN) |Private-(?:MAC|Lines)")
_KEY_ROW = re.compile(r"\\[nr]|^[+](?=[A-Za-z0-9+/]{64}$)|([A-Za-z0-9+/]+=*)", re.MULTILINE)
_LONGEST_KEY = 16_000
_ENCODED_PEM = re.compile(r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}=*")
_LONG_WORD = re.compile(r"[\w+/=.~-]{16,}")
_RUN_ID = re.compile(r"(?<![\w-])\d{6}-\d{6}-[0-9a-f]{6}(?![\w-])")


def spot(text: str, name: str) -> Iterator[Span]:
    yield from _vendors_keys(text)
    yield from _private_keys(text)
    yield from _named(text, in_settings=_SETTINGS.search(name) is not None)
    for rule in _IN_PLACE:
        for found in rule.finditer(text):
            is_prose = found[0][0] == "B" and not looks_random(found[1])
            if _is_value(found[1]) and not is_prose:
                yield found.span(1)


def is_private_key(text: str) -> bool:
    """Whatever its name. The key must be all there is, or such a header could hide source."""
    return _PRIVATE_KEY.fullmatch(text) is not None


def looks_random(word: str) -> bool:
    """Names are made of words. In a drawn string, case and digits change every few characters."""
    sizes = list(map(len, _SYLLABLE.findall(word)))
    if len(sizes) < 4 or not any(map(str.isalpha, word)):
        return max(sizes, default=0) >= 20
    # Underscores and dots join the short words of names, and are rare in keys.
    joints = word.count("_") + word.count(".") + word.count("-")
    return sum(sizes) < 3.5 * (len(sizes) - joints) or sum(map(str.isdigit, word)) >= 10


@cache
def scanner() -> "Scanner":
    """It only matches. Asking a vendor about a key takes a Validator, which is never made."""
    import kingfisher_sdk

    # Compiling the rules takes seconds, so they are kept with the package's other compiled files.
    package = Path(kingfisher_sdk.__file__).resolve().parent
    kept = package / "__pycache__/rules" if os.access(package, os.W_OK) else None
    return kingfisher_sdk.Scanner(kingfisher_sdk.Rules(confidence="low", cache_dir=kept))


def _vendors_keys(text: str) -> Iterator[Span]:
    # Loading the rules is most of the cost, and a text of plain words needs none.
    words = (_RUN_ID.sub("", word[0]) for word in _LONG_WORD.finditer(text))
    drawn = cache(lambda: any(map(looks_random, words)))
    if not (scanner.cache_info().currsize or drawn()):
        return
    with _LOADING:
        loaded = scanner()
    if not (findings := loaded.scan(text)) or not drawn():  # the same answer, loaded or not
        return
    # The other half of a pair of keys is only reported in aid of the first, a few lines away.
    near = {f.location["line"] + step for f in findings if f.visible for step in range(-3, 4)}
    for finding in findings:
        start, end = finding.location["start_offset"], finding.location["end_offset"]
        value = text[start:end]
        paired = finding.location["line"] in near and _HELPER.search(finding.rule_id)
        if (
            (finding.visible or paired)
            and not re.search(r"""[\s"'`|<>]""", value)
            and _is_value(value, True)
        ):
            yield start, end


def _private_keys(text: str) -> Iterator[Span]:
    for head in _KEY_HEAD.finditer(text):
        tail = _KEY_TAIL.search(text, head.end(), head.end() + _LONGEST_KEY)
        end = tail.start() if tail else head.end() + _LONGEST_KEY
        rows = [row for row in _KEY_ROW.finditer(text, head.end(), end) if row[1]]
        for n, row in enumerate(rows):
            last = tail and end - row.end() < 40 and n == len(rows) - 1
            follows = n == 0 or len(rows[n - 1][1]) >= 40
            mixed = row[1] not in (row[1].lower(), row[1].capitalize()) and row[1][0] != "/"
            if looks_random(row[1]) if len(row[1]) >= 40 else last and follows and mixed:
                signed = row[1][0] == "+" and text[row.start() - 1] == "\n"  # may be a diff's sign
                yield row.start() + signed, row.end()
    for found in _ENCODED_PEM.finditer(text):
        if b"PRIVATE KEY" in base64.b64decode(found[0][:64]):
            yield found.span()


def _named(text: str, in_settings: bool) -> Iterator[Span]:
    lower, at = text.lower(), 0
    while found := _NAMED.search(lower, at):
        quoted, link = found["quoted"] is not None, found["link"]
        start, end = found.span("quoted" if quoted else "bare")
        at = max(found.end("name"), end - 200)  # or a long value is read again for each name in it
        before = text[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
        stem = _NOT_OF_A_NAME.split(before[::-1], 1)[0][::-1]
        name = stem + text[slice(*found.span("name"))]
        if quoted:
            # In "password=" + code + "...", that quote ends a string.
            if len(before) < 200 and _closes(found["quote"], before + text[found.start() : start]):
                continue
            # In a list or a call, the next string is as often another name.
            literal = bool(re.search("[:=]", link)) or (link == " " and name.isupper())
        else:
            if in_settings and link != "=" and (rest := _REST_OF_SETTING.match(text, end)):
                end = rest.end() if link[0] != " " and text[end : end + 1] not in "\"'," else end
            elif text[end : end + 1] in ("(", "[", "{"):
                continue
            ends = text[end : end + 1] in ("", "\n", "\r", " ", "&", ";", '"', "<")
            as_text = name.isupper() or name[:2] == "--" or before[-1:] in (";", "&", "?")
            assigned = (in_settings and link.strip() not in ("", "is")) or (link == "=" and as_text)
            literal = ends and (assigned or link == ">")
        value = text[start:end]
        if len(value) > 3 and _is_value(value) and _is_secret(name.lower(), value, literal, quoted):
            yield start, end
            at = end


def _closes(quote: str, line: str) -> bool:
    """Whether the quote that ends this line so far has a partner in it."""
    line = re.sub(r"(?<=\w\w)'(?=(?:s|t|d|ll|re|ve) )", "", line)
    return (line.count(quote) - line.count(f"\\{quote}")) % 2 == 0


def _is_secret(name: str, value: str, literal: bool, quoted: bool) -> bool:
    """`literal` says that the value is surely data, where it might else be a variable's name."""
    if _PASSWORD.search(name):
        if " " in value:  # a passphrase, unless it reads as a label or a command
            words = re.fullmatch(r"[A-Za-z0-9]+(?: [a-z0-9]+){2,}", value)
            return bool(literal and words and not re.search("(?i)pass|the | is ", value))
        if literal:
            return not re.fullmatch(r"(?i)[a-z_.-]*pass(?:word|wd)?[a-z_.:-]*", value)
        return looks_random(value) or bool(re.fullmatch(r"[A-Za-z]{4,}\d{2,}!?", value))
    if " " in value or "," in value:
        return False
    if _KEY.search(name):
        digits = len(re.findall(r"\d+", value))
        has_digit = len(value) >= 12 and digits >= (1 if quoted and literal else 3)
        wordy = literal and "secret" in name and not re.search("(?i)secret|[_./]", value)
        return len(value) >= 8 and bool(looks_random(value) or has_digit or wordy)
    is_token = re.fullmatch(r"[\w+/=%-]{20,}", value) and re.search(r"\d", value)
    return bool(is_token and looks_random(value) and not re.search("pub|cache|host", name))


def _is_value(value: str, certain: bool = False) -> bool:
    if HARMLESS.fullmatch(value) or _ENDS_TEXT.search(value):
        return False
    return certain or not _PLACEHOLDER.fullmatch(value)
