"""The real server, with one more tool: it puts the calls in a file to the host back end."""

import asyncio
import json
import sys
from pathlib import Path

from mcp.server.mcpserver import Context

from loyal_critic import server
from loyal_critic.backends.host import HostBackend
from loyal_critic.core.calls import Call, CallFailed, Setting
from loyal_critic.live import subagents

subagents.TIME_TO_START = 3


async def outcome(case, system="Be fair.", prompt="Judge.", timeout=90, model="sonnet", **more):
    setting = Setting(model=model, system=system, schema={"type": "object"}, **more)
    try:
        call = Call(key=case, setting=setting, prompt=f"{prompt} case:{case}", timeout=timeout)
        reply = await HostBackend().ask(call)
    except CallFailed as failure:
        return {"cause": failure.cause, "detail": failure.detail}
    said = {"text": reply.text, "model": reply.model, "cost": reply.usage.cost_usd}
    return said | {"urls": reply.urls, "read": reply.read}


async def ask(ctx: Context) -> str:
    cases = json.loads(Path(sys.argv[1]).read_text())
    got = await asyncio.gather(*(outcome(case, **given) for case, given in cases.items()))
    return json.dumps(dict(zip(cases, got, strict=True)))


built = server.build()
built.add_tool(server.host.with_seats(ask), structured_output=False)
built.run("stdio")
