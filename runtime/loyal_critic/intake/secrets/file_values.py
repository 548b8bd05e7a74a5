"""Where the values stand in a file that is secret by its name.

Keys stay, and so do values that are plainly settings, since one may be the flaw: a switch, a path,
`0.0.0.0/0`, `acl = "public-read"`. So do commands: a shell runs what it finds in `.env`.
"""

import re
from collections.abc import Iterator

from loyal_critic.intake.secrets.by_content import HARMLESS, SECRET_NAME, Span, looks_random

_LINE = re.compile(r"^[-+ \t]*+(?!@@ -\d|diff --git |\\ No newline)(.*[^\s])", re.MULTILINE)
_DIFF_HEADER = re.compile(r"(?:---|\+\+\+) (?:\"?[ab]/|/dev/null)|index \w+\.\.\w+")
_KEY = r"[A-Za-z_/@][\w./:@-]{0,80}?"
_ASSIGNMENT = re.compile(rf"(?:[#;] ?)?(?:export )?({_KEY})(?:[ \t]*=(?!=|$)|=$|:(?= |$))[ \t]*")
_STRUCTURE = re.compile(r"\[[\w .\"-]+\]|[\w \"-]+\{|-*(?:BEGIN|END) [A-Z0-9 ]+-----|#!/.*")
_STRING = re.compile(
    r""""((?:[^"\\]|\\.)*+)"?(\s*[:=])?|'([^']*+)'?|((?<=# ).+|[^\s"'\[\]{},=]+)(\s*=(?!=))?"""
)
_LITERAL = re.compile(r"""[:=] ?(["'])([^\s"']++)\1|[A-Z]=([\w@:/+.-]++)(?![(\[])""")
_COMMAND = re.compile(r"(?:^|\s)(?:--?[a-z]|\.{0,2}/\w|[|<>]|&&)|\$\(|`|;\s|[A-Za-z_]\(++[^()]*+\)")
_BUILTIN = re.compile(r"(?:source|\.|eval|exec|sh|bash|python3?|node|import|use|if|fi|then|else)\b")
_PATH = re.compile(r"(?:\.{1,2}|~)?(?:/[a-z_.-][a-z0-9_.-]*)+|--[a-z-]+|\$[A-Z_]+")
_SITE = re.compile(r"https?://(?:[a-z-]{1,15}\d{0,2}\.)*[a-z]+(?::\d+)?/?")
_SETTING = re.compile(  # whatever its name
    r"(?:\d{1,3}\.){3}\d{1,3}(?:[/:]\d{1,5})?|[0-9a-f:]*::[0-9a-f:]*/\d{1,3}|::1?|localhost(?::\d+)?"
    r"|(?:[a-z0-9]{1,12}:)?\*|[~^<>=]{0,2}v?\d{1,3}(?:\.\d{1,3}){1,3}|\d{1,5}(?:ms|[smhd%]|[KMGT]i?B?)"
    r"|(?i:(?:en|dis)abled?|allow|deny|always|never|all|any|public|private|debug|latest"
    r"|dev|development|test|staging|prod|production)"
)
_SETTING_NAME = re.compile(  # its value is shown if that is made of words
    r"(?:\A|[_.-])(?:acl|access|actions?|algorithm|arn|backend|branch|bucket|class|domain|driver"
    r"|effect|engine|env|environment|format|host|hostname|image|level|locale|location|method"
    r"|(?:ssl)?mode|origin|permission|policy|principal|protocol|provider|region|role|schedule|scope"
    r"|size|sku|stage|strategy|tag|tier|timezone|tz|type|version|visibility|zone"
    r"|(?:db|database|table|cluster|queue)_name)s?\Z"
)
_NAME_BEFORE = re.compile(
    r"""(?<![\w.-])([\w.-]++)["']?\s*+[:=]\s*+(?:\[(?:\s*+"[^"]*+",)*+\s*+)?["']?\Z"""
)
_SECRET_NAME = re.compile(rf"(?:{SECRET_NAME}|pin)\Z")
# Of a setting's value, such as "read", "HS256" or "2xlarge".
_PART = re.compile(r"[A-Za-z]{0,30}\d?|[A-Z]{0,3}\d{1,4}|[a-z]?\d{1,2}[a-z]{0,6}")
_REACH = 200  # characters from a value back to its name
_PROGRAM = re.compile(r"\.(?:py|sh|bash|zsh|[cm]?[jt]s|rb|php|go|ps1)$")
_NEVER_RUN = re.compile(r"history|netrc|pgpass|htpasswd|viminfo|\.csv", re.IGNORECASE)


def spot(text: str, name: str) -> Iterator[Span]:
    only_data = _NEVER_RUN.search(name.rpartition("/")[2])
    is_program = _PROGRAM.search(name) or text.startswith("#!")
    is_sourced = "env" in name.rpartition("/")[2]
    for line in _LINE.finditer(text):
        start, end = line.span(1)
        if _DIFF_HEADER.match(line[0]) or _STRUCTURE.fullmatch(line[1]):
            continue
        if is_program:
            yield from _literals(text, start, end)
        elif only_data:
            yield start, end
        elif is_sourced and re.fullmatch(r"[a-z]+(?: [^=]+)?", line[1]):
            continue  # a command
        elif (assigned := _ASSIGNMENT.match(text, start, end)) and not _is_padded(line[1]):
            yield from _value(text, assigned.end(), end)
        elif line[1][0] in "\"'[{":
            yield from _strings(text, start, end)
        elif line[1][0] == "#" or not (_COMMAND.search(line[1]) or _BUILTIN.match(line[1])):
            yield from _unless_harmless(text, start + (line[1][0] == "#"), end)


def _literals(text: str, start: int, end: int) -> Iterator[Span]:
    """In a program, only what a name is set to, and only a single word."""
    for found in _LITERAL.finditer(text, start, end):
        yield from _unless_harmless(text, *found.span(2 if found[2] else 3))


def _is_padded(line: str) -> bool:
    """Base64 that ends in "=" is no key with an empty value."""
    return re.fullmatch(r"(?=.*[a-z])[A-Za-z0-9+/]+=", line) is not None


def _value(text: str, start: int, end: int) -> Iterator[Span]:
    value = text[start:end]
    if value[:1] in ("", '"', "'", "[", "{"):
        yield from _strings(text, start, end)
    elif re.match(r"\$\(|`", value):
        return
    else:
        cut = re.search(r"[\s;|]" if _COMMAND.search(value) else r"\s#", value)
        yield from _unless_harmless(text, start, start + cut.start() if cut else end)
        if comment := re.search(r"\s#", value):
            yield from _unless_harmless(text, start + comment.end(), end)


def _strings(text: str, start: int, end: int) -> Iterator[Span]:
    for found in _STRING.finditer(text, start, end):
        if found[4] and re.match(r"[;|&]", found[4]):
            return  # a command follows
        if not (found[2] or (found[5] and found.end() < end)):
            group = next(n for n in (1, 3, 4) if found[n] is not None)
            yield from _unless_harmless(text, *found.span(group))


def _unless_harmless(text: str, start: int, end: int) -> Iterator[Span]:
    start = end - len(text[start:end].lstrip())
    words = text[start:end].split()
    is_command = len(words) > 1 and re.search(r" (?:\||&&|-[a-z]|--[a-z])", text[start:end])
    named = _NAME_BEFORE.search(text, max(0, start - _REACH), start)
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", named[1]).lower() if named else ""
    if not (is_command or all(_is_harmless(word, name) for word in words)):
        yield start, end


def _is_harmless(word: str, name: str) -> bool:
    is_usual = any(kind.fullmatch(word) for kind in (HARMLESS, _PATH, _SITE))
    if _SECRET_NAME.search(name):
        return is_usual and not (word.isdigit() and len(word) > 3)
    parts = re.split(r"[-_.:/,*]", word)
    is_wordy = all(_PART.fullmatch(part) and not looks_random(part) for part in parts)
    is_named = is_wordy and _SETTING_NAME.search(name)
    return bool(is_usual or is_named or all(map(_SETTING.fullmatch, word.split(","))))
