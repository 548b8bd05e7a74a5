"""A patch from a file or standard input, as exhibits."""

import codecs
import re
import textwrap
from collections.abc import Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING

from loyal_critic.core.errors import BadInput
from loyal_critic.core.matter import Exhibit, Listed
from loyal_critic.intake import differ, kinds
from loyal_critic.intake.project import Project
from loyal_critic.intake.secrets import is_private_key
from loyal_critic.intake.text import Allowance

if TYPE_CHECKING:
    from unidiff.patch import PatchedFile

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
_MARKDOWN = re.compile(r"^(?:```|~~~|#+ )", re.M)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_REMAKE = "Make the patch again with `git diff`, or use --diff or --base."


def as_patch(text: str, name: str) -> str | None:
    """The patch that this text is. A document that merely holds one is none."""
    if re.search(r"^\x1b\[[0-9;]*m(?:diff -|--- )", text, re.M):
        text = _COLOUR.sub("", text)
    first, suffix = _FILE.search(text), PurePath(name).suffix.lower()
    if not first:
        return None
    if _OPENING.match(text) or suffix in (".patch", ".diff"):
        return text
    # What is left is a few words and then nothing but diffs, as from `git show --oneline`.
    is_document = suffix not in ("", ".txt") or _MARKDOWN.search(text, 0, first.start())
    return None if is_document or _PROSE.search(text, first.start()) else text


def read_patch(
    project: Project, text: str, name: str, allowance: Allowance
) -> list[Exhibit | Listed]:
    files = _parse(text, name)
    allowance.take(files=len(files))
    items: list[Exhibit | Listed] = []
    secret: set[str] = set()  # in a series, a secret stays one under each later name
    for file in files:
        old, new, spellings = _names(file)
        path = new or old or name
        if secret & spellings or any(map(project.withholds, spellings)):
            secret |= spellings
            items.append(Listed(path, kinds.SECRET))
        elif why := _why_listed(file, old, new, name):
            items.append(Listed(path, why))
        else:
            exhibit = _exhibit(file, old, new, name, allowance)
            is_key = is_private_key(exhibit.text) or is_private_key(exhibit.old_text)
            items.append(Listed(path, kinds.SECRET) if is_key else exhibit)
    return items


def messages(text: str) -> str:
    """The commit messages in a patch, or the words before it."""
    if mails := re.split(r"^From [0-9a-f]{40,64} .*\n", text, flags=re.M)[1:]:
        return "\n\n".join(map(_mail_message, mails))
    if bodies := re.findall(
        r"^commit [0-9a-f]{7}.*\n(?:\w+:.*\n)+\n((?: {4}.*\n|\n)+)", text, re.M
    ):
        return "\n\n".join(textwrap.dedent(body).strip() for body in bodies)
    return re.sub(r"^(?:diff -|Index: |====).*", "", _preamble(text), flags=re.M).strip()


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


def _why_listed(file: "PatchedFile", old: str | None, new: str | None, name: str) -> str | None:
    path = new or old or ""
    if why := kinds.BY_MODE.get(file.target_mode or file.source_mode or ""):
        return why
    if kinds.by_name(old or path) and (why := kinds.by_name(path)):
        return why
    if file.is_binary_file and kinds.is_source(path):
        raise BadInput(
            f"{name} leaves out {path} as binary, though it is source. Make the patch with"
            " `git diff --text`, or use --diff or --base."
        )
    return "binary" if file.is_binary_file else None


def _exhibit(
    file: "PatchedFile", old: str | None, new: str | None, name: str, allowance: Allowance
) -> Exhibit:
    hunks = "".join(str(hunk).rstrip("\n") + "\n" for hunk in file)
    before = [(h.source_start, [line.value for line in h.source_lines()]) for h in file]
    after = [(h.target_start, [line.value for line in h.target_lines()]) for h in file]
    return Exhibit(
        name=new or old or name,
        kind="change",
        text=_rebuilt(after, name, allowance),
        old_name=old if old and new and old != new else "",
        old_text=_rebuilt(before, name, allowance),
        patch=differ.unified(old, new, hunks, file.source_mode or "", file.target_mode or ""),
        unapplied=True,
    )


def _rebuilt(hunks: list[tuple[int, list[str]]], name: str, allowance: Allowance) -> str:
    """One side of a file, with each line that the patch shows at its true number."""
    parts, line = [], 1
    for start, lines in hunks:
        if not lines:
            continue
        gap = start - line
        if gap < 0:
            raise BadInput(f"{name}: hunks overlap or are out of order. {_REMAKE}")
        if gap:
            allowance.take(size=gap)
            parts.append(GAP + "\n" * (gap - 1) + (GAP if gap > 1 else "") + "\n")
        parts += lines
        line = start + len(lines)
    return "".join(parts).removeprefix("\ufeff")
