"""The MCP server. Skills reach the runtime through it, and only verdicts go back."""

from mcp.server import MCPServer

from loyal_critic import __version__
from loyal_critic.server import council, debate, followup, grill, review, tasks


def build() -> MCPServer:
    server = MCPServer(
        "runtime", version=__version__, log_level="WARNING", extensions=[tasks.Tasks()]
    )
    for tool in (*council.TOOLS, *debate.TOOLS, *grill.TOOLS, *review.TOOLS, *followup.TOOLS):
        server.add_tool(tool, structured_output=False, meta=debate.META.get(tool.__name__))
    return server


def serve() -> None:
    build().run("stdio")
