"""A GitHub Enterprise on loopback, for the real gh and git. It keeps GitHub's rules on comments.

gh speaks only TLS on port 443, so this is its proxy, and answers each tunnel itself.
"""

import gzip
import json
import os
import re
import ssl
import subprocess
import threading
import time
from base64 import b64decode
from datetime import UTC, datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import trustme

from support.repo import Repo

HOST = "github.example.test"
REPOSITORY = "acme/shop"
BOT = "github-actions[bot]"
TOKENS = {"token-of-ada": "ada", "token-of-a-job": BOT}


class Refusal(Exception):
    def __init__(self, status, message, **headers):
        self.answer = (status, {"message": message}, headers)


class GitHub:
    def __init__(self, folder):
        self.repo = Repo(folder / "github")
        self.repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.pulls, self.comments, self.reviews = {}, [], []
        self.requests = []  # (method, path)
        self.tunnels = []  # the hosts that were asked for
        self.faults = []  # (pattern of "METHOD path", status, body, headers), each used once
        self.page = 100
        self.ahead = 0  # seconds by which its clock is
        self.may_resolve = True
        self._ids = count(5_000_000_001)
        authority = trustme.CA()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(HOST).configure_cert(self.tls)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        proxy = f"http://127.0.0.1:{self._server.server_port}"
        self.env = dict.fromkeys(("HTTPS_PROXY", "https_proxy"), proxy) | {
            "SSL_CERT_FILE": str(folder / "ca.pem"),
            "GIT_SSL_CAINFO": str(folder / "ca.pem"),
            "GH_HOST": HOST,
            "GH_ENTERPRISE_TOKEN": "token-of-ada",
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        os.environ.update(self.env)
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def clone(self, folder, *options):
        clone = self.repo.clone(folder, *options)
        clone.git("remote", "set-url", "origin", f"https://{HOST}/{REPOSITORY}.git")
        return clone

    def push(self, files, number=7, title="Pay people", body=None):
        """Opens the pull request or adds to it, on no branch, as from a fork. Returns its head."""
        pull = self.pulls.setdefault(number, SimpleNamespace(title=title, body=body, head="main"))
        self.repo.git("switch", "-q", "--detach", pull.head)
        pull.head = self.repo.commit(files)
        self.repo.git("update-ref", f"refs/pull/{number}/head", pull.head)
        self.repo.git("switch", "-q", "main")
        return pull.head

    def url(self, number=7):
        return f"https://{HOST}/{REPOSITORY}/pull/{number}"

    def say(self, author, body, number=7, **place):
        comment = SimpleNamespace(id=next(self._ids), author=author, number=number, body=body)
        vars(comment).update(place=place, editor=None, resolved=False, updated=self.now)
        self.comments.append(comment)
        return comment

    def edit(self, comment, editor, body):
        vars(comment).update(body=body, editor=editor, updated=self.now)
        return comment

    @property
    def now(self):
        return time.time() + self.ahead

    @property
    def summaries(self):
        return [comment for comment in self.comments if not comment.place]

    @property
    def threads(self):
        return [comment for comment in self.comments if comment.place]

    @property
    def writes(self):
        return [r for r in self.requests if r[0] != "GET" and not r[1].endswith(("query", "-pack"))]

    def answer(self, method, target, viewer, data):
        path, asked = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        form = json.loads(data) if path.startswith("/api/") and data else {}
        if path == "/api/graphql":
            path += "/" + re.match(r"\s*(\w+)", form["query"])[1]
        self.requests.append((method, path))
        for fault in self.faults:
            if re.search(fault[0], f"{method} {path}"):
                self.faults.remove(fault)
                return fault[1:]
        if not viewer:
            raise Refusal(401, "Bad credentials", **{"WWW-Authenticate": 'Basic realm="GitHub"'})
        if path.startswith(f"/{REPOSITORY}.git/"):
            return self._git(path, data)
        if path.startswith("/api/graphql"):
            return 200, self._graphql(viewer, form["query"], form["variables"]), {}
        route = path.lower().removeprefix(f"/api/v3/repos/{REPOSITORY}/").split("/")
        return self._rest(viewer, method, route, asked, form)

    def _rest(self, viewer, method, route, asked, form):
        if len(form.get("body", "")) > 65_536:
            raise Refusal(422, "Body is too long (maximum is 65536 characters)")
        match method, *route:
            case "GET", "pulls", number:
                pull = self._pull(number)
                base = self.repo.git("rev-parse", "main").strip()
                ends = {"base": {"sha": base, "repo": {"full_name": REPOSITORY}}}
                return 200, vars(pull) | ends | {"head": {"sha": pull.head}}, {}
            case "GET", "compare", ends:
                fork = self.repo.git("merge-base", *ends.split("...")).strip()
                return 200, {"merge_base_commit": {"sha": fork}}, {}
            case "GET", "pulls", number, "files":
                files = [{"filename": n, "patch": p} for n, p in self._patches(number).items()]
                size = min(int(asked.get("per_page", 30)), self.page)
                end = int(asked.get("page", 1)) * size
                more = {"Link": '<next>; rel="next"'} if end < len(files) else {}
                return 200, files[end - size : end], more
            case "POST", "issues", number, "comments":
                comment = self.say(viewer, form["body"], int(number))
            case "PATCH", kind, "comments", id:
                among = self.threads if kind == "pulls" else self.summaries
                (comment,) = (comment for comment in among if comment.id == int(id))
                self.edit(comment, viewer, form["body"])
            case "POST", "pulls", number, "comments":
                self._check(number, form["commit_id"], form)
                comment = self.say(viewer, number=int(number), **form)
            case "POST", "pulls", number, "reviews":
                if not form.get("body") or any("subject_type" in c for c in form["comments"]):
                    raise Refusal(422, "Unprocessable Entity")
                for one in form["comments"]:
                    self._check(number, form["commit_id"], one)
                self.reviews.append(form)
                for one in form["comments"]:
                    comment = self.say(viewer, number=int(number), **one)
            case _:
                raise Refusal(404, "Not Found")
        return 200, {"html_url": self._node(comment)["url"]}, {}

    def _pull(self, number):
        if int(number) not in self.pulls:
            raise Refusal(404, "Not Found")
        return self.pulls[int(number)]

    def _patches(self, number):
        diff = self.repo.git("diff", f"main...{self._pull(number).head}")
        files = re.split(r"(?m)^diff --git a/.* b/(.*)\n", diff)[1:]
        return {
            n: "".join(p.partition("@@")[1:]) for n, p in zip(files[::2], files[1::2], strict=True)
        }

    def _check(self, number, commit, form):
        patch = self._patches(number).get(form["path"])
        if patch is None or commit != self._pull(number).head or len(form["body"]) > 65_536:
            raise Refusal(422, "Validation Failed")
        if form.get("subject_type") == "file":
            return
        sign = {"LEFT": "-", "RIGHT": "+"}[form["side"]]
        wanted = {form["line"], form.get("start_line", form["line"])}
        for hunk in re.split(r"(?m)^@@ ", patch)[1:]:
            header, *rows = hunk.split("\n")
            first = int(re.search(rf"\{sign}(\d+)", header)[1])
            shown = range(first, first + sum(row.startswith((" ", sign)) for row in rows))
            if wanted <= set(shown) and form.get("start_line", 0) < form["line"]:
                return
        raise Refusal(422, "pull_request_review_thread.line must be part of the diff")

    def _graphql(self, viewer, query, variables):
        if "resolveReviewThread" in query:
            if not self.may_resolve:
                return {"errors": [{"message": "Resource not accessible by integration"}]}
            (thread,) = (t for t in self.threads if f"T{t.id}" == variables["id"])
            thread.resolved = True
            return {"data": {"resolveReviewThread": {"thread": {"id": variables["id"]}}}}
        number = variables.get("number") or variables["pr_number"]
        if number not in self.pulls:
            cause = f"Could not resolve to a PullRequest with the number of {number}."
            return {"data": {"repository": {"pullRequest": None}}, "errors": [{"message": cause}]}
        if "PullRequestByNumber" in query:
            return {"data": {"repository": {"pullRequest": {"url": self.url(number)}}}}
        listed = self.threads if "reviewThreads" in query else self.summaries
        nodes = [
            self._thread(c) if c.place else self._node(c) for c in listed if c.number == number
        ]
        end = int(variables["after"] or 0) + self.page
        page = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        pull = {"items": {"nodes": nodes[end - self.page : end], "pageInfo": page}}
        return {"data": {"viewer": {"login": viewer}, "repository": {"pullRequest": pull}}}

    def _thread(self, comment):
        first = {"nodes": [self._node(comment)]}
        return {"id": f"T{comment.id}", "isResolved": comment.resolved, "comments": first}

    def _node(self, comment):
        def actor(login):
            kind = "Bot" if login and login.endswith("[bot]") else "User"
            return login and {"login": login.removesuffix("[bot]"), "__typename": kind}

        updated = datetime.fromtimestamp(comment.updated, UTC).strftime("%FT%TZ")
        anchor = "discussion_r" if comment.place else "issuecomment-"
        return {
            "url": f"{self.url(comment.number)}#{anchor}{comment.id}",
            "body": comment.body,
            "createdAt": "2020-01-01T00:00:00Z" if comment.editor else updated,
            "lastEditedAt": comment.editor and updated,
            "author": actor(comment.author),
            "editor": actor(comment.editor),
        }

    def _git(self, path, data):
        first = path.endswith("/info/refs")
        command = ["git", "upload-pack", "--stateless-rpc", *["--advertise-refs"] * first, "."]
        done = subprocess.run(command, cwd=self.repo.root, input=data, capture_output=True)
        kind = f"application/x-git-upload-pack-{'advertisement' if first else 'result'}"
        greeting = b"001e# service=git-upload-pack\n0000" * first
        return 200, greeting + done.stdout, {"Content-Type": kind}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        self.server.github.tunnels.append(self.path.removesuffix(":443"))
        if self.path != f"{HOST}:443":
            self.send_error(502)
            return
        self.send_response(200)
        self.end_headers()
        with self.server.github.tls.wrap_socket(self.connection, server_side=True) as inner:
            _Handler(inner, self.client_address, self.server)
        self.close_connection = True

    def do_GET(self):
        github = self.server.github
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers and (size := self.rfile.readline()):
            data += self.rfile.read(int(size, 16) + 2)[:-2]
            if not int(size, 16):
                break
        data = gzip.decompress(data) if self.headers.get("Content-Encoding") == "gzip" else data
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        token = b64decode(token).decode().partition(":")[2] if scheme == "Basic" else token
        try:
            status, body, headers = github.answer(self.command, self.path, TOKENS.get(token), data)
        except Refusal as refusal:
            status, body, headers = refusal.answer
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        usual = {"Content-Type": "application/json", "Date": formatdate(github.now, usegmt=True)}
        self.send_response_only(status)
        for name, value in (usual | headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass
