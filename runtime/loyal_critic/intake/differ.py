"""The one place where diffs are made: hunks and renames, for many texts at once.

Git compares decoded copies in a scratch folder. So no setting or attribute shapes the diff, a
UTF-16 file has one like any other, and a file moved without `git mv` is still a rename.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from loyal_critic.intake.git import NO_USER_CONFIG, Git, scratch

_HEADER = re.compile(r"^diff --git a/(?:old|new)/(\d+) b/(?:old|new)/(\d+)\n", re.M)


def diff(name: str, before: str | None, after: str | None, context: int = 3) -> str:
    """One file's patch, empty if nothing differs. None is a file that does not exist."""
    if before == after:
        return ""
    old, new = ({} if text is None else {name: text} for text in (before, after))
    return unified(*next(compare(old, new, context)))


def compare(
    old: Mapping[str, str], new: Mapping[str, str], context: int = 3
) -> Iterator[tuple[str | None, str | None, str]]:
    """Each file's old path, new path and hunks, given the texts by path."""
    paths = sorted({*old, *new})
    parts = _HEADER.split(_diff(paths, old, new, context)) if paths else [""]
    unseen = dict.fromkeys(paths)
    for before, after, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        source, target = paths[int(before)], paths[int(after)]
        unseen.pop(source, None)
        unseen.pop(target, None)
        _, marker, hunks = body.partition("\n@@ ")
        yield (
            source if source in old else None,
            target if target in new else None,
            marker[1:] + hunks,
        )
    for path in unseen:
        yield path, path, ""


def unified(
    old: str | None, new: str | None, hunks: str, old_mode: str = "", new_mode: str = ""
) -> str:
    """One file's patch in git's form, with its names as they are, not escaped."""
    old, new = (name and name.replace("\n", "\\n") for name in (old, new))
    lines = [f"diff --git a/{old or new} b/{new or old}"]
    if old is None:
        lines.append(f"new file mode {new_mode or '100644'}")
    elif new is None:
        lines.append(f"deleted file mode {old_mode or '100644'}")
    elif old_mode and new_mode and old_mode != new_mode:
        lines += [f"old mode {old_mode}", f"new mode {new_mode}"]
    if old and new and old != new:
        lines += [f"rename from {old}", f"rename to {new}"]
    if hunks:
        lines.append(f"--- a/{old}" if old else "--- /dev/null")
        lines.append(f"+++ b/{new}" if new else "+++ /dev/null")
    return "\n".join([*lines, hunks])


def _diff(paths: list[str], old: Mapping[str, str], new: Mapping[str, str], context: int) -> str:
    with scratch() as folder:
        for side, texts in (("old", old), ("new", new)):
            Path(folder, side).mkdir()
            for number, path in enumerate(paths):
                if path in texts:
                    Path(folder, side, f"{number:05}").write_bytes(texts[path].encode())
        command = ("diff", "--no-index", "--text", "--find-renames", "-l1000", f"-U{context}")
        output = Git(folder).run(*command, "old", "new", ok=(0, 1), env=NO_USER_CONFIG)
    return output.decode(errors="replace")  # git may cut a hunk's heading inside a character
