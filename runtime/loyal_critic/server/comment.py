"""The one tool that posts. It is apart from `review`, so that the client asks before it runs."""

import asyncio

from mcp.server.mcpserver.exceptions import ToolError

from loyal_critic import store
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.text import plain
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.runs import posting
from loyal_critic.server import common


async def comment(run: common.RunName) -> str:
    """Post a finished review on its pull request, as the user. Only if the user asks for that."""
    try:
        return plain(await asyncio.to_thread(posting.post, store.find(run)))
    except (BadInput, NoVerdict) as error:
        raise ToolError(f"Posting failed: {plain(mask(str(error)))}") from None


TOOLS = (comment,)
