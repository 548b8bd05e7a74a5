"""What a script's runs show. A model writes the script, and has no say in the result.

A script exits 0 if the project behaves well. If it does not, the script prints a line that starts
with `FAIL:` and exits 1. Any other end is a fault of the script or of its surroundings.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import field, replace
from typing import Literal

from loyal_critic.core.sources import file_of
from loyal_critic.core.text import clip, sentence, squash
from loyal_critic.core.value import Frozen

Language = Literal["python", "javascript", "shell", "command"]  # the last is the user's own
Ending = Literal["passed", "failed", "broken"]
Shown = Literal["regression", "reproduced", "already there", "not reproduced", "inconclusive"]

REPRODUCED: tuple[Shown, ...] = ("regression", "reproduced")
_BY_STRENGTH: tuple[Shown, ...] = (*REPRODUCED, "already there", "not reproduced", "inconclusive")

_LABELS = {
    "regression": "regression reproduced",
    "already there": "reproduced before the change too",
    "inconclusive": "proof inconclusive",
}
_FAIL = re.compile(r"^FAIL:[ \t]*(\S.*)", re.M)
_MISSING = re.compile(
    r"ModuleNotFoundError|No module named|PackageNotFoundError|No package metadata"
    r"|Cannot find (?:module|package)|MODULE_NOT_FOUND|(?:command|: \S+:) not found"
)
_PASSING = re.compile(r"0x[0-9a-f]{6,}|/tmp/\S+|(?<=line )\d+|\d+\.\d+ ?m?s\b")
_VERSION = re.compile(
    r"\b(?:getsource\w*|__code__|__version__(?! ?=[^=])|co_consts|metadata\.version"
    r"|LOYAL_CRITIC_\w+|git\W{1,4}(?:log|diff|show|rev-parse|describe|status))\b"
)
_SOURCE = re.compile(r"\.(?:py|[mc]?[jt]sx?|go|rs|rb|php|java|kt|swift|c|h|cc|cpp|cs|exs?|sh|lua)$")
_READER = re.compile(r"\b(?:e?grep|rg|cat|sed|awk|wc|cmp|diff|stat|getsize|\w+sum)\b")


class Script(Frozen):
    language: Language
    text: str


class Stack(Frozen):
    """The user's own way to run a script, for any other language."""

    command: str  # a shell command, in which {script} stands for the file
    script: str  # its path in the copy
    read: tuple[str, ...] = ()  # folders that the command needs, such as a module cache
    env: dict[str, str] = field(default_factory=dict)


class Place(Frozen):
    """Cited lines of a file as it is after the change. Line 0 is the whole file."""

    path: str
    line: int = 0
    end_line: int = 0


class Trial(Frozen):
    """One run of a script on one version."""

    ended: Ending
    happened: str = ""  # its FAIL line, or what broke
    output: str = ""  # masked, and cut in the middle if long
    touched: tuple[Place, ...] = ()  # the cited code that ran
    peeked: str = ""  # a source file that the script itself opened
    seconds: float = 0.0

    @property
    def summary(self) -> str:
        how = {"passed": "It passes", "failed": "It fails: ", "broken": "It gave no answer: "}
        return sentence(how[self.ended] + self.happened)


class Proof(Frozen):
    """A script, and what code made of its runs."""

    result: Shown
    why: str
    script: Script | None = None  # null if none was written
    input: str = ""  # this and what was expected are the prover's words
    expected: str = ""
    happened: str = ""  # what the script printed after FAIL:
    after: Trial | None = None
    before: Trial | None = None
    masked: tuple[str, ...] = ()  # files that it read with their secrets masked
    rerun: Trial | None = None  # on the work as the latest recheck found it

    @property
    def failed(self) -> bool:
        """Whether it showed a flaw of the work, when it was first run."""
        return self.result in REPRODUCED

    @property
    def settled(self) -> bool:
        """Whether another script could show no more."""
        return self.failed or self.result == "already there"

    @property
    def turned(self) -> bool:
        return self.failed and self.rerun is not None and self.rerun.ended == "passed"

    @property
    def stands(self) -> bool:
        """An edit that only breaks the script has not shown the flaw to be gone."""
        return self.failed and not self.turned

    @property
    def fails_as_before(self) -> bool:
        """Whether an edit has made no difference to the flaw that it showed."""
        if not (self.failed and self.after and self.rerun):
            return False
        return same_failure(self.after, self.rerun)

    @property
    def label(self) -> str:
        if self.turned:
            return "proof now passes"
        if self.failed and self.rerun:
            return f"proof {'still fails' if self.rerun.ended == 'failed' else 'now inconclusive'}"
        return _LABELS.get(self.result, self.result)


def strongest(proofs: Iterable[Proof | None]) -> Proof | None:
    """Of the proofs of one cause. While any still fails, so does the cause."""
    found = filter(None, proofs)
    return min(found, key=lambda p: (not p.stands, _BY_STRENGTH.index(p.result)), default=None)


def trial(status: int, output: str) -> Trial:
    """A run that ended by itself."""
    said = _FAIL.search(output)
    if status == 1 and said:
        return Trial(ended="failed", happened=clip(squash(said[1]), 300))
    if status == 0 and not said:
        return Trial(ended="passed")
    if status == 0:
        return Trial(ended="broken", happened="it printed FAIL, but exited 0")
    if missing := [line for line in output.split("\n") if _MISSING.search(line)]:
        return Trial(ended="broken", happened=f"something is missing: {clip(missing[0], 200)}")
    how = "no FAIL line" if status == 1 else "not 0 or 1"
    return Trial(ended="broken", happened=f"it exited {status} ({how})")


def looks_at_version(script: Script, sources: Sequence[str], quoted: str) -> str:
    """The words by which a script tells versions apart without using them, if it has any.

    What the objection itself quotes is fair game: it may be about `__version__`.
    """
    for found in _VERSION.finditer(script.text):
        if found[0] not in quoted:
            return found[0]
    names = [path.rpartition("/")[2] for path in sources]
    for line in script.text.split("\n"):
        for command in re.split(r"[|;&]", line):
            tool = None if command.lstrip().startswith(("#", "//")) else _READER.search(command)
            if tool and any(name in command[tool.end() :] for name in names):
                return clip(command.strip(), 80)
    return ""


def is_source(path: str) -> bool:
    return _SOURCE.search(path) is not None


def for_places(proof: Proof, places: Sequence[Place]) -> Proof:
    """One script may be offered for several objections. It counts for those whose code it ran."""
    if proof.result == "not reproduced" and any(file_of(p.path) != p.path for p in places):
        why = "The script ran the file on disk, not the staged or committed version that is cited."
        return replace(proof, result="inconclusive", why=why)
    own = [place for place in places if is_source(place.path)]
    if proof.result == "inconclusive" or not own or not proof.after:
        return proof
    if any(place in proof.after.touched for place in own):
        return proof
    return replace(proof, result="inconclusive", why=unsound(replace(proof.after, touched=())))


def steady(trials: Sequence[Trial]) -> Trial:
    """What repeated runs on one version come to."""
    if len({one.ended for one in trials}) == 1:
        return trials[0]
    ends = ", then ".join(one.ended for one in trials)
    output = next(one.output for one in trials if one.ended != "passed")
    return Trial(ended="broken", happened=f"it is flaky: it {ends}", output=output)


def same_failure(one: Trial, other: Trial) -> bool:
    """Addresses, temporary names, line numbers and times differ from run to run."""
    first, second = ((t.ended, _PASSING.sub("", t.happened)) for t in (one, other))
    return first == second


def unsound(after: Trial) -> str:
    """Why a run on the change shows nothing, whatever the base would do."""
    if after.ended == "broken":
        return f"The script gave no answer: {after.happened}."
    if after.peeked:
        return f"The script reads {after.peeked} instead of using it."
    if not after.touched:
        return f"The script {after.ended} without running the cited code."
    return ""


def derive(after: Trial, before: Sequence[Trial]) -> tuple[Shown, str]:
    """The result, from the runs on the change and on the base. A file under review has no base."""
    if why := unsound(after):
        return "inconclusive", why
    if after.ended == "passed":
        return "not reproduced", "The script ran the cited code, and passed."
    base = steady(before) if before else None
    if base and base.ended == "passed":
        return "regression", "The script passes before the change, and fails after it."
    if _MISSING.search(after.happened):
        return "inconclusive", "The script fails for want of something that is not installed."
    if base is None:
        return "reproduced", "The script fails as claimed."
    if len({one.ended for one in before}) > 1:
        return "inconclusive", f"Before the change {base.happened}."
    # Words that differ even between runs on one version cannot show that the failure is new.
    if same_failure(after, base) or (base.ended == "failed" and not same_failure(base, before[-1])):
        return "already there", "The script fails in the same way before the change."
    other = "fails in another way" if base.ended == "failed" else "cannot run"
    return "reproduced", f"The script fails as claimed. Before the change it {other}."
