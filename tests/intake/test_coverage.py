"""Every changed byte is shown, masked, or listed for a harmless reason. Or there is no run."""

import re
from io import BytesIO

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from loyal_critic.core.errors import BadInput
from loyal_critic.intake import NothingToReview, Project, gather
from loyal_critic.intake.text import as_saved
from support.repo import Repo

PIECES = [b"a", b"run()", b"\n", b"\n", b"\r\n", b"\r", b" ", b"\xa3", b"\xa5", b"\0", b"+", b"@@"]
PIECES += [b"\xef\xbb\xbf", b"\xff\xfe", "é".encode(), "‹a3›".encode(), "‹0d›".encode()]
contents = st.lists(st.sampled_from(PIECES), max_size=12).map(b"".join)
MAY_BE_LISTED = {
    "uv.lock": "lock file",
    "a.min.js": "generated",
    "a.png": "media",
    "out": "excluded",
}
trees = st.dictionaries(
    st.sampled_from(["a.py", "run", "x.key/A.java", "a.bin", ".env", *MAY_BE_LISTED]),
    contents,
    max_size=3,
)


def as_bytes(text, form):
    """Undoes what intake does to show a file."""
    end = "\r\n" if "CRLF" in form else "\r" if "CR " in form else "\n"
    text = re.sub("(‹0a›)?\n", lambda found: "\n" if found[1] else end, text)
    data = re.sub("‹(..)›".encode(), lambda found: bytes.fromhex(found[1].decode()), text.encode())
    if "UTF-16" in form:
        return b"\xff\xfe" + data.decode().encode("utf-16-le")
    return b"\xef\xbb\xbf" * ("order mark" in form) + data


@settings(max_examples=300)
@given(contents)
def test_a_files_bytes_can_be_told_from_what_is_shown(data):
    if saved := as_saved(data):
        assert as_bytes(saved.text, saved.form) == data


def applied(patch, text):
    lines, shift = re.findall(".*\n|.+", text), 0
    for start, count, body in re.findall(r"^@@ -(\d+)(,0)?.*\n((?:[-+ \\].*\n)*)", patch, re.M):
        rows = re.findall(r"([-+ ])(.*)(\n)(\\.*\n)?", body)
        old, new = ([r[1] + r[2] * (not r[3]) for r in rows if r[0] != sign] for sign in "+-")
        at = int(start) - (not count) + shift
        assert lines[at : at + len(old)] == old
        lines[at : at + len(old)] = new
        shift += len(new) - len(old)
    return "".join(lines)


@settings(max_examples=30, suppress_health_check=[HealthCheck.too_slow])
@given(trees, trees, st.sampled_from(["disk", "index", "commit", "patch"]))
def test_no_changed_file_goes_unaccounted_for(tmp_path_factory, before, edits, where):
    repo = Repo(tmp_path_factory.mktemp("repo"))
    base = repo.commit(before)
    after = dict(list(before.items())[1:]) | edits
    repo.write(dict.fromkeys(before) | after)
    request = {"base": base}
    if where != "disk":
        repo.commit() if where == "commit" else repo.git("add", "-A")
    if where == "patch":
        repo.git("diff", "--cached", "--no-renames", "--output=.git/p")
        request = {"files": ["-"], "stdin": BytesIO((repo.root / ".git/p").read_bytes())}
    changed = {name for name in before | after if before.get(name) != after.get(name)}
    try:
        matter = gather(Project.at(repo.root), exclusions=lambda _: ("out",), **request)
    except NothingToReview as nothing:
        assert changed <= set(MAY_BE_LISTED if nothing.status == "only_listed" else ())
        return
    except BadInput:
        assert any(b"\0" in d or d[:2] == b"\xff\xfe" for d in (*before.values(), *after.values()))
        return
    assert all(MAY_BE_LISTED[item.name] == item.why for item in matter.listed)
    shown = {name for e in matter.exhibits for name in (e.name, e.old_name) if name}
    assert changed == shown | {item.name for item in matter.listed}
    for exhibit in matter.exhibits:
        old, new = before.get(exhibit.old_name or exhibit.name), after.get(exhibit.name)
        if where == "patch" or ".env" in (exhibit.name, exhibit.old_name):
            is_explained = re.search("^(@@|note: the file|rename|new|deleted)", exhibit.patch, re.M)
            assert is_explained
        elif new is not None and (new != old or as_saved(new)):
            told = re.search("^note: the file .*(?:now|is saved) with (.*)", exhibit.patch, re.M)
            form = told[1] if told else saved.form if (saved := as_saved(old or b"")) else ""
            assert as_bytes(applied(exhibit.patch, exhibit.old_text), form) == new
