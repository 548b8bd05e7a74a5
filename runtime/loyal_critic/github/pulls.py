"""Finding a pull request, and reading what it changes."""

import json
import re
from pathlib import Path
from typing import Self

from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.value import Frozen
from loyal_critic.github import gh

_REPOSITORY = r"(\w[\w.-]*/(?!\.+[/#])[\w.-]+)"
_ADDRESS = re.compile(
    rf"(?:https?://)?(?:www\.)?(\w[\w.-]*)/{_REPOSITORY}/pull/(\d{{1,9}})"
    r"(?:/(?:files|changes|commits|checks))?/?(?:[?#]\S*)?",
    re.ASCII,
)
_NUMBER = re.compile(rf"(?:(?:{_REPOSITORY})?#)?(\d{{1,9}})", re.ASCII)


class Address(Frozen):
    host: str
    repository: str  # OWNER/NAME
    number: int

    @classmethod
    def of(cls, url: str) -> Self:
        if not (found := _ADDRESS.fullmatch(url)):
            raise BadInput(f"{url} is not the address of a pull request on GitHub.")
        return cls(found[1].lower(), found[2], int(found[3]))

    @property
    def url(self) -> str:
        return f"https://{self.host}/{self.repository}/pull/{self.number}"

    @property
    def path(self) -> str:
        return f"repos/{self.repository}/pulls/{self.number}"


class Pull(Frozen):
    address: Address
    title: str
    description: str
    base: str  # the merge base, from which GitHub shows its changes
    head: str


def is_name(word: str) -> bool:
    """Whether it is 123, #123, OWNER/NAME#123 or an address."""
    return bool(_ADDRESS.fullmatch(word) or _NUMBER.fullmatch(word))


def read(name: str, folder: Path) -> Pull:
    address = _locate(name, folder)
    api = gh.Api(address.host)
    try:
        found = api.get(address.path)
        ends = f"{found['base']['sha']}...{found['head']['sha']}"
        compared = api.get(f"repos/{address.repository}/compare/{ends}?per_page=1")
    except gh.Refused as refusal:
        if refusal.status >= 500:
            raise
        raise _unknown(address.url, str(refusal)) from None
    # Its own spelling, so that a run is matched with the last whatever case was typed.
    address = Address(address.host, found["base"]["repo"]["full_name"], address.number)
    base, head = compared["merge_base_commit"]["sha"], found["head"]["sha"]
    return Pull(address, found["title"], found["body"] or "", base, head)


def _locate(name: str, folder: Path) -> Address:
    """A bare number is in the repository that gh picks for this folder."""
    if not (short := _NUMBER.fullmatch(name)):
        return Address.of(name)
    repository = [f"--repo={short[1]}"] if short[1] else []
    output, failure = gh.run("pr", "view", short[2], "--json=url", *repository, folder=folder)
    if re.search(r"HTTP 5\d\d|rate limit|error connecting|dial tcp", failure):
        raise NoVerdict(f"GitHub did not answer for #{short[2]}: {failure}")
    if failure:
        raise _unknown(f"#{short[2]}", failure)
    return Address.of(json.loads(output)["url"])


def _unknown(name: str, cause: str) -> BadInput:
    return BadInput(
        f"Cannot read the pull request {name}. {cause.rstrip('.')}. Check the number with"
        " `gh pr list` and your sign-in with `gh auth status`, or give its whole address."
    )
