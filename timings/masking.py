"""What masking adds to a 2 MB diff, and how that grows: python timings/masking.py

The diff is of Python's own library, with the tests' made-up secrets in it. The other texts are
built to make a pattern backtrack. Times are the processor's, so a busy machine matters little.
"""

import os
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from loyal_critic.intake import Project, gather
from loyal_critic.intake.secrets import by_content, masking
from loyal_critic.intake.secrets.masking import mask
from support.canaries import drawn, planted, private_key
from support.repo import Repo

SIZE = 2_000_000
LIMIT = 1.0  # seconds, for the diff, with the scanner's start
GROWTH = 6  # for four times the text


def diff() -> str:
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    secrets = [text for _, text in planted().values()]
    parts = (file.read_text("utf-8") + secrets[n % len(secrets)] for n, file in enumerate(files))
    return "".join(f"+{line}\n" for part in parts for line in part.split("\n"))


def seconds(text: str, name: str) -> float:
    began = time.process_time()
    mask(text, name)
    return time.process_time() - began


def in_intake(text: str) -> float:
    """Intake masks each file of a change on both sides, and the rest of its time is not counted."""
    with tempfile.TemporaryDirectory() as folder:
        lines = [line[1:] for line in text.split("\n")]
        files = {f"{n}.py": "\n".join(lines[n : n + 500]) for n in range(0, len(lines), 500)}
        repo = Repo(folder)
        repo.commit()
        project, taken = Project.at(repo.write(files).root), []
        once = masking._once

        def timed(text: str, name: str) -> str:
            began = time.process_time()
            masked = once(text, name)
            taken.append(time.process_time() - began)
            return masked

        with mock.patch.object(masking, "_once", timed):
            assert len(gather(project, diff=True).exhibits) == len(files)
    return sum(taken)


def main() -> int:
    began = time.process_time()
    by_content.scanner()
    start = time.process_time() - began
    print(f"{'the scanner starts':28} {start:5.2f} s")
    cases = {
        "a diff": (diff(), ""),
        "one line of base64": (drawn(1, SIZE), ""),
        "a password a line": ('password = "a1b2c3"\n', ""),
        "names with no value": ("password=", ""),
        "key headers": (private_key(1)[0], ""),
        "unclosed calls, in .env": ("a(", ".env"),
        "unclosed strings, in .env": ('"\\', ".env"),
        "spaces, in .env": (" ", ".env"),
    }
    added = start + in_intake(cases["a diff"][0][:SIZE])
    print(f"{'added to a review, in all':28} {added:5.2f} s")
    failed = added > LIMIT
    for title, (unit, name) in cases.items():
        text = (unit * (SIZE // len(unit) + 1))[:SIZE]
        small, large = (min(seconds(text[:n], name) for _ in "12") for n in (SIZE // 4, SIZE))
        print(f"{title:28} {large:5.2f} s, {large / small:.1f} x the time of a quarter", flush=True)
        failed |= large > GROWTH * small
    return failed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["LOYAL_CRITIC_HOME"] = home
        sys.exit(main())
