"""The MCP server. Skills reach the runtime through it, and only verdicts go back."""

from mcp.server import MCPServer

from loyal_critic import __version__
from loyal_critic.server import council, followup


def build() -> MCPServer:
    server = MCPServer("runtime", version=__version__, log_level="WARNING")
    for tool in (*council.TOOLS, *followup.TOOLS):
        server.add_tool(tool, structured_output=False)
    return server


def serve() -> None:
    build().run("stdio")
