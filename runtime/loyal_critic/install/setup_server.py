"""An MCP server that answers at once while the real one, and the MCP library, are installed.

Today's protocol keeps no state, so the real server can take over the connection mid-session.
A client that opens with the older handshake is told to reconnect.
"""

from __future__ import annotations

import json
import os
import select
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from loyal_critic import __version__
from loyal_critic.install.environment import DOWNLOAD

SETTING_UP = f"Loyal Critic is setting itself up: a download of {DOWNLOAD}."

_VERSION = "2026-07-28"
_INFO = {"name": "runtime", "version": __version__}
_CAPABILITIES = {"tools": {"listChanged": True}}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}
_SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"
_AGAIN = "Loyal Critic is now set up. Nothing has run yet: load this tool afresh and call it again."
_RECONNECT = "Loyal Critic is now set up. Nothing has run yet: ask the user to restart Claude Code."


class Build:
    """A build in a session of its own, so that a short visit to Claude Code does not waste it."""

    def __init__(self, source: Path) -> None:
        self._launcher = source / ".claude-plugin" / "launch.py"
        self._failure = ""
        self.start()

    def start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-I", self._launcher, "build"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,  # a few lines at most
            start_new_session=True,
        )

    def outcome(self) -> str | None:
        """None while it runs, then why it failed, or nothing."""
        status, errors = self._process.poll(), self._process.stderr
        if status is not None and errors and not errors.closed:
            with errors:
                said = errors.read().decode(errors="replace").strip()
            self._failure = (said or f"The build ended with status {status}.") if status else ""
        return None if status is None else self._failure


class SetupServer:
    def __init__(self, build: Build, tools: list[str]) -> None:
        self._build, self._tools = build, tools
        self._calls: dict[object, object] = {}  # the progress token of each waiting call
        self._subscriptions: list[object] = []
        self._stateful = False
        self._began = time.monotonic()
        self._reported = 0

    def serve(self) -> bool:
        """True when the real server is to take over, False when the client has gone."""
        # Unbuffered, so that no part of a later message is lost at the handover.
        with os.fdopen(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as wire:
            while not self._settle():
                if select.select([wire], [], [], 0.2)[0]:
                    if not (line := wire.readline()):
                        return False
                    self._take(line)
        return True

    def _settle(self) -> bool:
        """Tell waiting calls how the build stands. True once it is time to hand over."""
        failure = self._build.outcome()
        if failure is None:
            self._report()
        elif failure:
            self._end_calls(f"No verdict: Loyal Critic could not set itself up. {failure}")
        elif self._stateful:
            self._end_calls(_RECONNECT)
        else:
            for id in self._subscriptions:
                _notify("tools/list_changed", _meta={_SUBSCRIPTION: id})
            self._end_calls(_AGAIN)
            return True
        return False

    def _take(self, line: bytes) -> None:
        try:
            message = json.loads(line)
            method, id, params = message["method"], message.get("id"), message.get("params") or {}
        except (ValueError, KeyError, TypeError):
            return
        if method == "notifications/cancelled":
            self._calls.pop(params.get("requestId"), None)
        elif id is not None:
            self._answer(id, method, params)

    def _answer(self, id: object, method: str, params: dict[str, Any]) -> None:
        if method == "server/discover":
            meta = {"io.modelcontextprotocol/serverInfo": _INFO}
            _reply(id, supportedVersions=[_VERSION], capabilities=_CAPABILITIES, _meta=meta)
        elif method == "initialize":
            self._stateful = True
            version = params.get("protocolVersion")
            _reply(id, protocolVersion=version, capabilities=_CAPABILITIES, serverInfo=_INFO)
        elif method == "subscriptions/listen":
            self._subscriptions.append(id)
            kinds = {"toolsListChanged": True}
            _notify("subscriptions/acknowledged", _meta={_SUBSCRIPTION: id}, notifications=kinds)
        elif method == "tools/list":
            about = f"{SETTING_UP} Call this with no arguments, and it waits for that."
            tool = {"description": about, "inputSchema": {"type": "object"}}
            _reply(id, tools=[{"name": name, **tool} for name in self._tools])
        elif method == "tools/call":
            if self._build.outcome():  # the user may have dealt with the cause
                self._build.start()
                self._began, self._reported = time.monotonic(), 0
            self._calls[id] = params.get("_meta", {}).get("progressToken")
        elif method == "ping":
            _send(id=id, result={})
        else:
            _send(id=id, error={"code": -32601, "message": f"Method not found: {method}"})

    def _report(self) -> None:
        seconds = int(time.monotonic() - self._began) + 1
        if self._calls and seconds > self._reported:
            self._reported, message = seconds, f"{SETTING_UP} {seconds} s"
            for token in self._calls.values():
                if token is not None:
                    _notify("progress", progressToken=token, progress=seconds, message=message)

    def _end_calls(self, text: str) -> None:
        for id in self._calls:
            _reply(id, content=[{"type": "text", "text": text}], isError=True)
        self._calls.clear()


def _reply(id: object, **result: object) -> None:
    _send(id=id, result={"resultType": "complete", **_UNCACHED, **result})


def _notify(method: str, **params: object) -> None:
    _send(method=f"notifications/{method}", params=params)


def _send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
