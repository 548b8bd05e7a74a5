"""A patch from a file or standard input, as exhibits."""

import codecs
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit, Listed
from loyal_critic.intake import kinds
from loyal_critic.intake.project import Project
from loyal_critic.intake.repository import filters
from loyal_critic.intake.showing import Side, show
from loyal_critic.intake.text import CR, CRLF, Allowance, escape

if TYPE_CHECKING:
    from unidiff.patch import Line, PatchedFile

GAP = "[not in the patch]"  # stands between hunks, so that no quote can run from one to the next

_FILE = re.compile(r"^(?:diff --(?:git|cc|combined) |--- .*\n\+\+\+ .*\n@@ -\d)", re.M)
_OPENING = re.compile(
    r"\s*(?:diff -|--- .*\n\+\+\+ |Index: |Only in .*: |Binary files |(?:From|commit) [0-9a-f]{7})"
)
_PROSE = re.compile(
    r"^(?![-+ \\]|@@ |$|diff |index |(?:old|new|deleted) .*mode |rename |copy |\w*similarity "
    r"|Binary files )",
    re.M,
)
_SUBMODULE = re.compile(
    r"^Submodule .* (?:[0-9a-f]{7,}\.\.\.?[0-9a-f]{7}|contains \w+ content$)", re.M
)
_OMITTED = re.compile(
    r"^(?:Only in .*: |(?:Files|Symbolic links) .* differ$|File .* while file |Cannot display: "
    r"|\*{15}|[\d,]+[acd][\d,]+$)",
    re.M,
)
_BINARY = re.compile(r"^GIT binary patch\n(?:(?:literal|delta) \d+\n(?:\S+\n)*\n?)+", re.M)
_MARKDOWN = re.compile(r"^(?:```|~~~|#+ )", re.M)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_REMAKE = "Make the patch again with `git diff`, or use --diff or --base."


def as_patch(text: str, name: str) -> str | None:
    """The patch that this text is. A document that merely holds one is none."""
    if re.search(r"^\x1b\[[0-9;]*m(?:diff -|--- )", text, re.M):
        text = _COLOUR.sub("", text)
    if re.search(r"^(?:diff --git|@@) .*\r$", text, re.M):
        text = text.replace("\r\n", "\n")  # the patch's own line ends, and not its files'
    text = escape(text)
    first, suffix = _FILE.search(text), PurePath(name).suffix.lower()
    if not first:
        return None
    if _OPENING.match(text) or suffix in (".patch", ".diff"):
        return text
    # What is left is a few words and then nothing but diffs, as from `git show --oneline`.
    is_document = suffix not in ("", ".txt") or _MARKDOWN.search(text, 0, first.start())
    return None if is_document or _PROSE.search(text, first.start()) else text


def read_patch(
    project: Project, text: str, name: str, excluded: tuple[str, ...], allowance: Allowance
) -> list[Exhibit | Listed]:
    _refuse_omissions(text, name)
    files = _parse(text, name)
    allowance.take(files=len(files))
    items: list[Exhibit | Listed] = []
    earlier: dict[str, set[str]] = {}  # in a series, a secret stays one under each later name
    for file in files:
        old, new, spellings = _names(file)
        spellings = spellings.union(*(earlier.get(spelling, ()) for spelling in spellings))
        earlier[new or ""] = spellings
        paths = [path for path in (old, new) if path] or [name]
        ending = "/" if file.target_mode == kinds.GITLINK else ""
        if all(kinds.is_excluded(path + ending, excluded) for path in paths):
            items.append(Listed(paths[-1], kinds.EXCLUDED))
        elif all(map(kinds.by_name, paths)) and file.target_mode != kinds.LINK:
            items.append(Listed(paths[-1], kinds.by_name(paths[-1]) or ""))
        else:
            items.append(_item(project, file, old, new, spellings, name, allowance))
    return items


def messages(text: str) -> str:
    """The commit messages in a patch, or the words around its diffs."""
    if mails := re.split(r"^From [0-9a-f]{40,64} .*\n", text, flags=re.M)[1:]:
        return "\n\n".join(map(_mail_message, mails))
    if bodies := re.findall(
        r"^commit [0-9a-f]{7}.*\n(?:\w+:.*\n)+\n((?: {4}.*\n|\n)+)", text, re.M
    ):
        return "\n\n".join(textwrap.dedent(body).strip() for body in bodies)
    words = _preamble(text)
    words += "\n".join(filter(_PROSE.match, _BINARY.sub("", text[len(words) :]).split("\n")))
    return re.sub(r"^(?:diff -|Index: |====).*", "", words, flags=re.M).strip()


def _preamble(text: str) -> str:
    first = _FILE.search(text)
    return text[: first.start()] if first else text


def _mail_message(mail: str) -> str:
    from email import message_from_string, policy

    headers, _, body = _preamble(mail).partition("\n\n")
    subject = str(message_from_string(headers, policy=policy.default).get("Subject", ""))
    body = re.split(r"^---$", body, maxsplit=1, flags=re.M)[0]
    return (re.sub(r"^\[[^]]*PATCH[^]]*\] *", "", subject) + "\n\n" + body).strip()


def _parse(text: str, name: str) -> list["PatchedFile"]:
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    lines = text.removesuffix("\n").split("\n")
    reached = 0

    def feed() -> Iterator[str]:
        nonlocal reached
        in_header = False
        for line in lines:
            reached += 1
            if line.startswith(("diff --cc ", "diff --combined ")):
                raise UnidiffParseError("a merge's combined diff has no single old side")
            in_header = line.startswith("diff --git ") or (in_header and line[:2] != "@@")
            # The parser splits a git header at the wrong space, and then rejects these lines
            # for naming another file. As comments they reach _stated, which reads them.
            is_name = in_header and line.startswith(("--- ", "+++ "))
            yield f"#{line}\n" if is_name else f"{line}\n"

    try:
        files = list(PatchSet(feed()))
    except (UnidiffParseError, ValueError) as error:
        cause = str(error).partition(":")[0]  # the rest quotes a line, which may be a secret's
        raise BadInput(f"{name}:{reached}: not a valid patch ({cause}). {_REMAKE}") from None
    for hunk in (hunk for file in files for hunk in file):
        # The parser takes lines past a hunk's stated length for comments.
        end = max((line.diff_line_no or 0 for line in hunk), default=0)
        if end < len(lines) and re.match(r"\+|-(?!- ?$|-- |--$)", lines[end]):
            raise BadInput(f"{name}:{end + 1}: the hunk is longer than its header says. {_REMAKE}")
    return files


def _names(file: "PatchedFile") -> tuple[str | None, str | None, set[str]]:
    """The old and the new path, and every spelling of either."""
    info = "".join(file.patch_info or ())
    source, target = _stated(file, info)
    spellings = {source, target}
    if moved := re.search(r"^(rename|copy) from (.*)\n\1 to (.*)", info, re.M):
        old, new = _unquoted(moved[2]), _unquoted(moved[3])
        return old if moved[1] == "rename" else new, new, spellings | {old, new}
    (left, _, old), (right, _, new) = source.partition("/"), target.partition("/")
    if "/dev/null" in spellings:
        unprefixed = re.search(r"^diff --git (.+) \1$", info, re.M)
        prefixed = not unprefixed and bool(re.fullmatch(r"[abciow12]", left + right))
    else:
        prefixed = left != right and new != "" and (old == new or (left, right) == ("a", "b"))
    if not prefixed:
        old, new = source, target
    spellings = (spellings | {old, new}) - {"/dev/null", "dev/null"}
    if source == "/dev/null":
        return None, new, spellings
    # Outside git, two names are two copies of one file, as in `diff -u x.orig x`.
    return (old, None, spellings) if target == "/dev/null" else (new, new, spellings)


def _stated(file: "PatchedFile", info: str) -> tuple[str, str]:
    """The two names as the patch gives them, prefixes and all."""
    names = [file.source_file, file.target_file]
    if lines := re.search(r"^#--- ([^\t\n]*).*\n#\+\+\+ ([^\t\n]*)", info, re.M):
        names = [lines[1], lines[2]]
    elif header := re.match("diff --git (.*)", info):  # unless renamed, one name twice
        half = len(header[1]) // 2
        halves = header[1][:half], header[1][half + 1 :]
        names = [n if n == "/dev/null" else h for n, h in zip(names, halves, strict=True)]
    return _unquoted(names[0]), _unquoted(names[1])


def _unquoted(name: str) -> str:
    """Git writes a name with unusual characters as a C string."""
    if not (len(name) > 1 and name[0] == name[-1] == '"'):
        return name.rstrip()
    escaped = name[1:-1].encode()
    try:
        return codecs.decode(escaped, "unicode_escape").encode("latin-1").decode(errors="replace")
    except UnicodeError:
        return name[1:-1]


def _item(
    project: Project,
    file: "PatchedFile",
    old: str | None,
    new: str | None,
    spellings: set[str],
    name: str,
    allowance: Allowance,
) -> Exhibit | Listed:
    hunks = "".join(str(hunk).rstrip("\n") + "\n" for hunk in file)
    before = _rebuilt([(h.source_start, [*h.source_lines()]) for h in file], name, allowance)
    after = _rebuilt([(h.target_start, [*h.target_lines()]) for h in file], name, allowance)
    path, form = new or old or name, ""
    if file.is_binary_file or filters.is_pointer(after or before):
        if kinds.is_media(path):
            return Listed(path, kinds.MEDIA)
        if new:
            return Listed(path, kinds.BINARY if file.is_binary_file else kinds.LFS)
    if new and hunks and file.target_mode == kinds.GITLINK:
        return Listed(path, kinds.SUBMODULE)
    ends = [
        line.value.endswith(f"{CR}\n") for hunk in file for line in hunk if line.line_type in "+- "
    ]
    if ends and all(ends):
        hunks, before, after = (text.replace(f"{CR}\n", "\n") for text in (hunks, before, after))
        form = CRLF
    item = show(
        project,
        Side(old, file.source_mode or "", before, form) if old else None,
        Side(path, file.target_mode or "", after, form) if new or not old else None,
        hunks,
        aliases=spellings,
    )
    if isinstance(item, Listed):
        return item
    copied = re.search("^copy from .*\n", "".join(file.patch_info or ()), re.M)
    note = f"note: the file is new, a {copied[0]}" if copied else ""
    return replace(item, patch=note + item.patch, unapplied=True)


def _refuse_omissions(text: str, name: str) -> None:
    """The parser would take such a line for a comment, and its change would go unread."""
    is_gits = re.search("^diff --git ", text, re.M)  # whose commit messages may say anything
    if found := _SUBMODULE.search(text) or (None if is_gits else _OMITTED.search(text)):
        number = text.count("\n", 0, found.start()) + 1
        raise BadInput(
            f"{name}:{number}: the patch names a change that it does not show as a unified diff."
            " Make it with `git diff --submodule=short` or `diff -ruN`."
        )


def _rebuilt(hunks: list[tuple[int, list["Line"]]], name: str, allowance: Allowance) -> str:
    """One side of a file, with each line that the patch shows at its true number."""
    parts, number = [], 1
    for start, lines in hunks:
        if not lines:
            continue
        gap = start - number
        if gap < 0:
            raise BadInput(f"{name}: hunks overlap or are out of order. {_REMAKE}")
        if gap:
            allowance.take(size=gap)
            parts.append(GAP + "\n" * (gap - 1) + (GAP if gap > 1 else "") + "\n")
        parts += [line.value for line in lines]
        number = start + len(lines)
    return "".join(parts)
