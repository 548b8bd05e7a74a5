"""The guard as a seat's own hooks. Managed settings can drop deny rules, but not these."""

import asyncio
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from claude_agent_sdk import HookMatcher

from loyal_critic.core.calls import Setting
from loyal_critic.intake import Project, tool_guard

# A client goes on without a hook that is late, so the call's own deadline must come first.
_NEVER_LATE = 86_400


class Guard:
    def __init__(self, setting: Setting, refusal: Callable[[], str | None]) -> None:
        """`refusal` gives a reason to deny any look-up at all, if there is one."""
        self._setting, self._refusal = setting, refusal

    @property
    def hooks(self) -> Any:
        tools = "|".join(tool_guard.TOOLS)
        return {
            "PreToolUse": [HookMatcher(f"{tools}|WebSearch", [self._before], _NEVER_LATE)],
            "PostToolUse": [HookMatcher(tools, [self._after], _NEVER_LATE)],
        }

    @cached_property
    def _project(self) -> Project | None:
        if self._setting.source != "project":
            return None
        return Project.at(Path(self._setting.project), self._setting.denied)

    async def _before(self, use: Any, *_: object) -> Any:
        said: tool_guard.Json
        try:
            if reason := self._refusal():
                raise tool_guard.Refused(reason)
            if use["tool_name"] not in tool_guard.TOOLS:
                return {}
            said = {"updatedInput": await asyncio.to_thread(tool_guard.before, *self._about(use))}
        except Exception as error:  # a hook that fails would let the call through
            said = {"permissionDecision": "deny", "permissionDecisionReason": str(error)}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **said}}

    async def _after(self, use: Any, *_: object) -> Any:
        output = await asyncio.to_thread(tool_guard.after, *self._about(use), use["tool_response"])
        return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}

    def _about(self, use: Any) -> tuple[Project | None, str, str, tool_guard.Json]:
        return self._project, self._setting.overflow, use["tool_name"], use["tool_input"]
