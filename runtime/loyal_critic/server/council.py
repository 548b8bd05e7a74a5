"""The tool that convenes a council."""

from mcp.server.mcpserver import Context

from loyal_critic.convene.request import Request
from loyal_critic.server import common


async def council(ctx: Context, request: Request) -> str:
    """Convene a council on a plan, a decision or a change, and return its verdict.

    It takes a few minutes and spends real money. Show the verdict to the user as it is.
    """
    with common.errors():
        return await common.judged(ctx, await common.convened(request))


TOOLS = (council,)
