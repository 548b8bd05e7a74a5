"""The MCP server. Skills reach the runtime through it, and only verdicts go back."""

from mcp.server import MCPServer
from mcp_types import ToolAnnotations

from loyal_critic import __version__
from loyal_critic.server import (
    comment,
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
from loyal_critic.server.arguments import spelled_out

# Plan mode refuses any tool that is not read-only. The others write only to the run store.
WRITING = ("grill_save", "accept", "comment")


def build() -> MCPServer:
    server = MCPServer(
        "runtime", version=__version__, log_level="WARNING", extensions=[tasks.Tasks()]
    )
    meta = debate.META | host.META
    for module in (council, debate, grill, review, followup, proofs, memory, comment, host):
        for tool in module.TOOLS:
            read_only = tool.__name__ not in WRITING
            server.add_tool(
                location.located(host.with_seats(spelled_out(tool))),
                annotations=ToolAnnotations(read_only_hint=read_only, destructive_hint=False),
                structured_output=False,
                meta=meta.get(tool.__name__),
            )
    return server


def serve() -> None:
    build().run("stdio")
