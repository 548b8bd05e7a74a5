"""The MCP server. Skills reach the runtime through it, and only verdicts go back."""

from mcp.server import MCPServer
from mcp_types import ToolAnnotations

from loyal_critic import __version__
from loyal_critic.live.subagents import LONGEST_TASK
from loyal_critic.server import (
    comment,
    common,
    council,
    debate,
    followup,
    grill,
    host,
    location,
    memory,
    proofs,
    review,
    tasks,
)
from loyal_critic.server.arguments import with_request_fields

# Plan mode refuses any tool that is not read-only. The others write only to the run store.
WRITING = ("grill_save", "accept", "comment")
# The client would put a long result in a file, which the agent that it is for may not read.
GIVING_TASKS = ("debate_turn", "seat")
_LONG_RESULT = {"anthropic/maxResultSizeChars": LONGEST_TASK}


def build() -> MCPServer:
    server = MCPServer(
        "runtime", version=__version__, log_level="WARNING", extensions=[tasks.Tasks()]
    )
    for module in (council, debate, grill, review, followup, proofs, memory, comment, host):
        for tool in module.TOOLS:
            read_only = tool.__name__ not in WRITING
            server.add_tool(
                common.with_errors(location.located(host.with_seats(with_request_fields(tool)))),
                annotations=ToolAnnotations(read_only_hint=read_only, destructive_hint=False),
                structured_output=False,
                meta=_LONG_RESULT if tool.__name__ in GIVING_TASKS else None,
            )
    return server


def serve() -> None:
    build().run("stdio")
