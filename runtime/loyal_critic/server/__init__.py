"""The MCP server. Skills reach the runtime through it, and only verdicts go back."""

from mcp.server import MCPServer

from loyal_critic import __version__
from loyal_critic.server import council, debate, followup, grill, host, review, tasks


def build() -> MCPServer:
    server = MCPServer(
        "runtime", version=__version__, log_level="WARNING", extensions=[tasks.Tasks()]
    )
    meta = debate.META | host.META
    for module in (council, debate, grill, review, followup, host):
        for tool in module.TOOLS:
            server.add_tool(
                host.with_seats(tool), structured_output=False, meta=meta.get(tool.__name__)
            )
    return server


def serve() -> None:
    build().run("stdio")
