"""Our own comments on a pull request: finding them, and adding to them.

A comment is ours if this account wrote it and it begins with our mark. Anyone can copy a mark, and
every workflow of a repository shares one account, so neither is enough alone.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from loyal_critic.core.value import Frozen
from loyal_critic.github.comments import MARK, Inline
from loyal_critic.github.gh import Api, Refused
from loyal_critic.github.pulls import Address

_WHO = "{ login __typename }"
_COMMENT = f"url body createdAt lastEditedAt author {_WHO} editor {_WHO}"
_THREAD = f"id isResolved comments(first: 1) {{ nodes {{ {_COMMENT} }} }}"
_LIST = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  viewer { login }
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    items: %s(first: 100, after: $after) { nodes { %s } pageInfo { hasNextPage endCursor } }
  } }
}"""
_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"
_BATCH = 30  # comments in a review: GitHub times out on far larger ones


class Comment(Frozen):
    url: str
    body: str
    updated: float  # by GitHub's clock
    tampered: bool  # another account was the last to edit it
    thread: str = ""  # the id of the review thread that it begins
    resolved: bool = False

    @property
    def id(self) -> str:
        return re.split(r"\D", self.url)[-1]


class Conversation:
    def __init__(self, address: Address) -> None:
        self.api = Api(address.host)
        self._address = address
        self._repository = f"repos/{address.repository}"

    def head(self) -> str:
        return str(self.api.get(self._address.path)["head"]["sha"])

    def summary(self) -> Comment | None:
        found = (_ours(node, viewer) for node, viewer in self._list("comments", _COMMENT))
        return next(filter(None, found), None)

    def threads(self) -> Iterator[Comment]:
        for node, viewer in self._list("reviewThreads", _THREAD):
            for first in node["comments"]["nodes"]:
                if comment := _ours(first, viewer):
                    yield replace(comment, thread=node["id"], resolved=node["isResolved"])

    def patches(self) -> dict[str, str]:
        """The diff that GitHub shows, by file. That of a binary or very large file is empty."""
        files = self.api.pages(f"{self._address.path}/files")
        return {file["filename"]: file.get("patch", "") for file in files}

    def summarise(self, body: str, earlier: Comment | None) -> str:
        """Returns the comment's address."""
        issues = f"{self._repository}/issues"
        if earlier:
            written = self.api.write("PATCH", f"{issues}/comments/{earlier.id}", body=body)
        else:
            written = self.api.write("POST", f"{issues}/{self._address.number}/comments", body=body)
        return str(written["html_url"])

    def add(self, comments: Sequence[Inline], commit: str, preface: str) -> list[str]:
        """As one review, which notifies once. Returns why each that was refused was refused."""
        alone = [comment for comment in comments if not comment.last]  # a review takes only lines
        lined = [comment for comment in comments if comment.last]
        for batch in (lined[n : n + _BATCH] for n in range(0, len(lined), _BATCH)):
            review = {"event": "COMMENT", "body": preface, "comments": list(map(_form, batch))}
            if self._post("reviews", commit, review):  # one bad line sinks all of them
                alone += batch
        return list(filter(None, (self._post("comments", commit, _form(one)) for one in alone)))

    def edit(self, comment: Comment, body: str) -> None:
        self.api.write("PATCH", f"{self._repository}/pulls/comments/{comment.id}", body=body)

    def resolve(self, comment: Comment) -> None:
        self.api.mutate(_RESOLVE, id=comment.thread)

    def _post(self, kind: str, commit: str, form: dict[str, Any]) -> str:
        try:
            self.api.write("POST", f"{self._address.path}/{kind}", commit_id=commit, **form)
        except Refused as refusal:
            if refusal.status != 422:
                raise
            return str(refusal)
        return ""

    def _list(self, connection: str, fields: str) -> Iterator[tuple[Any, str]]:
        owner, name = self._address.repository.split("/")
        place = {"owner": owner, "name": name, "number": self._address.number}
        page = {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            data = self.api.query(_LIST % (connection, fields), after=page["endCursor"], **place)
            items = data["repository"]["pullRequest"]["items"]
            yield from ((node, data["viewer"]["login"]) for node in items["nodes"] if node)
            page = items["pageInfo"]


def _ours(node: Any, viewer: str) -> Comment | None:
    if _login(node["author"]) != viewer or not node["body"].startswith(MARK):
        return None
    updated = datetime.fromisoformat(node["lastEditedAt"] or node["createdAt"]).timestamp()
    return Comment(node["url"], node["body"], updated, _login(node["editor"]) not in ("", viewer))


def _login(actor: Any) -> str:
    """An app is NAME[bot] as the viewer, and NAME as an author."""
    if not actor:
        return ""
    login: str = actor["login"].removesuffix("[bot]")
    return f"{login}[bot]" if actor["__typename"] == "Bot" else login


def _form(comment: Inline) -> dict[str, Any]:
    form: dict[str, Any] = {"path": comment.path, "body": comment.body}
    if not comment.last:
        return form | {"subject_type": "file"}
    side = "LEFT" if comment.removed else "RIGHT"
    if comment.first < comment.last:
        form |= {"start_line": comment.first, "start_side": side}
    return form | {"line": comment.last, "side": side}
