"""Requests by `gh api`, one at a time, within GitHub's rate limits."""

import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from email import message_from_string
from email.message import Message
from email.utils import parsedate_to_datetime
from itertools import count
from pathlib import Path
from typing import Any

from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.text import clip, squash

PAUSE = 1.0  # seconds between two writes, as GitHub asks
PATIENCE = 300.0  # seconds that one command waits out rate limits, in all
TIMEOUT = 120.0  # seconds, of one request

_PLAIN = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_DROPPED = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")
_SIGNED_OUT = 4  # gh's exit code


class Refused(NoVerdict):
    """GitHub answered, and said no."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(f"GitHub refused: {cause}")
        self.status = status


def run(*args: str, folder: Path | None = None, stdin: str = "") -> tuple[str, str]:
    """What gh printed, and why it failed if it did."""
    env = {k: v for k, v in os.environ.items() if k not in _DROPPED} | _PLAIN
    try:
        done = subprocess.run(
            ["gh", *args],
            cwd=folder,
            env=env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise NoVerdict(f"GitHub gave no answer in {TIMEOUT:g} s. Try again.") from None
    except OSError as error:
        raise BadInput(
            f"A pull request needs GitHub's `gh`, which did not start ({error.strerror}). Install"
            " it from https://cli.github.com, and run `gh auth login`."
        ) from None
    if done.returncode == _SIGNED_OUT:
        raise signed_out()
    return done.stdout, (clip(squash(done.stderr), 400) or "gh failed") if done.returncode else ""


def signed_out(host: str = "") -> BadInput:
    where, option = (f" to {host}", f" --hostname {host}") if host else ("", "")
    return BadInput(
        f"gh is not signed in{where}. Run `gh auth login{option}`. In CI, set GH_TOKEN, or for"
        " Enterprise Server GH_HOST and GH_ENTERPRISE_TOKEN."
    )


class Api:
    def __init__(self, host: str) -> None:
        # gh would send GH_ENTERPRISE_TOKEN to any host, and an address can come from anyone's text.
        chosen = host in ("github.com", os.environ.get("GH_HOST", "").lower())
        if not chosen and not run("config", "get", "user", f"--host={host}")[0].strip():
            raise signed_out(host)
        self.now = 0.0  # by GitHub's clock, at its last answer
        self._host = host
        self._waited = 0.0
        self._next_write = 0.0

    def get(self, path: str) -> Any:
        return self._request("GET", path)[0]

    def pages(self, path: str) -> Iterator[Any]:
        """gh's own --paginate cannot wait out a limit halfway."""
        for page in count(1):
            items, headers = self._request("GET", f"{path}?per_page=100&page={page}")
            yield from items
            if 'rel="next"' not in headers.get("link", ""):
                return

    def write(self, method: str, path: str, /, **body: Any) -> Any:
        time.sleep(max(0.0, self._next_write - time.monotonic()))
        try:
            return self._request(method, path, body)[0]
        finally:
            self._next_write = time.monotonic() + PAUSE

    def query(self, query: str, **variables: Any) -> Any:
        return self._request("POST", "graphql", {"query": query, "variables": variables})[0]["data"]

    def mutate(self, query: str, **variables: Any) -> None:
        self.write("POST", "graphql", query=query, variables=variables)

    def _request(self, method: str, path: str, body: object = None) -> tuple[Any, Message]:
        """Only a rate limit is tried again: after any other failure a write may have been made."""
        backoff = 60.0
        while True:
            status, headers, answer = self._exchange(method, path, body)
            problem = _problem(status, answer)
            if not problem:
                return answer, headers
            if status == 401:
                raise signed_out(self._host)
            spent = headers.get("x-ratelimit-remaining") == "0"
            told = "retry-after" in headers or re.search("rate.?limit", problem, re.IGNORECASE)
            if not (status == 429 or (status in (200, 403) and told)):
                raise Refused(status, problem)
            if "retry-after" in headers:
                self._wait(float(headers["retry-after"]))
            elif spent:
                self._wait(float(headers.get("x-ratelimit-reset", 0)) - self.now)
            else:
                self._wait(backoff)
                backoff *= 2

    def _exchange(self, method: str, path: str, body: object) -> tuple[int, Message, Any]:
        options = ["--include", f"--hostname={self._host}", f"--method={method}"]
        if body is not None:
            options.append("--input=-")
        output, failure = run("api", *options, path, stdin=json.dumps(body))
        first, _, rest = output.partition("\n")
        if not first.startswith("HTTP/"):
            raise NoVerdict(f"{self._host} could not be reached: {failure}")
        head, _, text = rest.partition("\n\n")
        status, headers = int(first.split()[1]), message_from_string(head)
        if "date" in headers:
            self.now = parsedate_to_datetime(headers["date"]).timestamp()
        try:
            return status, headers, json.loads(text)
        except ValueError:
            raise NoVerdict(f"{self._host} answered HTTP {status}, with no JSON.") from None

    def _wait(self, seconds: float) -> None:
        seconds = max(seconds, 1.0)
        self._waited += seconds
        if self._waited > PATIENCE:
            raise NoVerdict(f"GitHub's rate limit is reached. Try again in {seconds:.0f} s.")
        time.sleep(seconds)


def _problem(status: int, answer: Any) -> str:
    """GraphQL reports its failures under a status of 200."""
    said = answer if isinstance(answer, dict) else {}
    errors = [e.get("message", "") if isinstance(e, dict) else e for e in said.get("errors") or ()]
    if status < 300 and not errors:
        return ""
    cause = clip(squash(". ".join(filter(None, (said.get("message"), *errors)))), 300)
    return cause if cause and status < 300 else f"{cause} (HTTP {status})"
