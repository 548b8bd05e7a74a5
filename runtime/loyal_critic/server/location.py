"""Which project a call is about. The server stays where it started, and Claude Code moves.

The client's first root follows the session into a worktree. Only the caller's own folder, which
the hook puts in `folder`, follows a subagent or a `cd`.
"""

import functools
import inspect
import os
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit

from mcp.server.mcpserver import Context, ListRoots, Resolve
from mcp_types import ListRootsResult
from pydantic import Field

from loyal_critic import checkouts, store
from loyal_critic.core.errors import BadInput
from loyal_critic.intake import Project
from loyal_critic.server.arguments import Tool, with_parameters

_call: ContextVar[tuple[list[Path], str | None]] = ContextVar("call")  # its roots and its folder


def _ask_roots(ctx: Context) -> ListRoots | ListRootsResult:
    """Another client's roots need not begin with its project, so only Claude Code is asked."""
    offered = ctx.client_capabilities
    if os.environ.get("CLAUDE_PROJECT_DIR") and offered and offered.roots is not None:
        return ListRoots()
    return ListRootsResult(roots=[])


_ADDED = {
    "folder": Annotated[
        str | None,
        Field(description="Your working directory in full, if it is not the session's own."),
    ],
    "roots": Annotated[ListRootsResult, Resolve(_ask_roots)],
}


def located(tool: Tool) -> Tool:
    """The same tool, within which `project()`, and the run named `last`, are its caller's."""
    if "key" in inspect.signature(tool).parameters:  # an agent's key already names its run
        return tool

    @functools.wraps(tool)
    async def call(*, folder: str | None, roots: ListRootsResult, **arguments: Any) -> Any:
        _call.set(([Path(unquote(urlsplit(str(r.uri)).path)) for r in roots.roots], folder))
        if arguments.get("run") == "last":
            arguments["run"] = store.find("last", project().root).id
        return await tool(**arguments)

    return with_parameters(call, {name: (kind, None) for name, kind in _ADDED.items()})


def project() -> Project:
    roots, folder = _call.get()
    start = roots[0] if roots else Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd())
    session = Project.at(start)
    if not folder:
        if roots and (busy := checkouts.subagents_worktrees(session.root)):
            raise BadInput(
                f"A subagent is at work in the worktree {busy[0]}, and this call does not say "
                "whether it comes from there. Call again with `folder`: your working directory."
            )
        return session
    if not Path(folder).is_absolute():
        raise BadInput("`folder` is your working directory in full, beginning with /.")
    caller = Project.at(Path(folder))
    if not checkouts.is_repository(caller.root) and caller.cwd.is_relative_to(session.root):
        return session
    if caller.root == session.root:  # so a path means the same wherever the shell was left
        return session
    within = any(caller.cwd.is_relative_to(root.resolve()) for root in (session.root, *roots))
    if not (within or checkouts.same_repository(caller.root, session.root)):
        raise BadInput(
            f"{caller.cwd} is neither in this session's folders nor a worktree of its project. "
            "Start the client there."
        )
    return caller.with_rules(session.rules)
