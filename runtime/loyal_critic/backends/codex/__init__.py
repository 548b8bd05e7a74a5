"""OpenAI's models through the Codex CLI, with the user's own sign-in and provider."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from loyal_critic.backends import Backend, prices
from loyal_critic.backends.codex import confine
from loyal_critic.backends.codex.home import Home
from loyal_critic.backends.codex.turn import LOG_FILTER, Turn
from loyal_critic.backends.faults import Fault, Meter, with_retries
from loyal_critic.backends.payers import host_of
from loyal_critic.backends.reaper import reaped, slots
from loyal_critic.core.calls import Call, CallFailed, Cause, Payer, Reply, Usage
from loyal_critic.core.errors import BadInput

_ADVICE: dict[Cause, str] = {"auth": "Run `codex login`, or set a valid key."}
_TOKENS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
_FIND_TOOLS = 'realpath "$(command -v apply_patch)" "$(command -v rg)"'
_TURNED_AWAY: tuple[Cause, ...] = ("auth", "missing", "rate_limit", "overloaded")


class CodexBackend(Backend):
    """Codex does nothing before it has its prompt, so none is started early."""

    def __init__(self) -> None:
        self._home: Home | None = None  # once checked
        self._per_token = False  # whether OpenAI bills these calls at list price
        self._tools: list[str] | None = None
        self._totals: dict[str, dict[str, int]] = {}  # each thread's tokens so far
        self._turns: set[asyncio.Task[Reply]] = set()
        self._asking = asyncio.Lock()

    async def check(self, project: str = "") -> None:
        try:
            async with asyncio.timeout(20):
                await self._checked()
        except TimeoutError:
            raise CallFailed("timeout", "`codex login status` hangs. Run `codex doctor`.") from None

    async def ask(self, call: Call) -> Reply:
        turn = asyncio.create_task(self._in_turn(call))
        self._turns.add(turn)
        turn.add_done_callback(self._turns.discard)
        return await turn

    async def close(self) -> None:
        for turn in self._turns:
            turn.cancel()
        await asyncio.gather(*self._turns, return_exceptions=True)
        self._home = None

    async def _in_turn(self, call: Call) -> Reply:
        async with slots():
            attempt = partial(self._attempt, call)
            # No retry of a broken connection: Codex has already made its own.
            return await with_retries(attempt, call.timeout, "Codex", _ADVICE, retries=0)

    async def _checked(self) -> Home:
        async with self._asking:
            if not self._home:
                _executable()
                home = Home()
                self._per_token = await _signed_in_by_key(home) and home.is_openai
                self._home = home
            return self._home

    async def _sandbox_tools(self, home: Home) -> list[str]:
        async with self._asking:
            self._tools = self._tools or await _find_tools(home)
            return self._tools

    async def _attempt(self, call: Call, meter: Meter) -> Reply:
        home = await self._checked()
        reads = confine.readable(call.setting)
        tools = await self._sandbox_tools(home) if reads else []
        turn = Turn()
        try:
            await _take_turn(call, home, tools, turn, meter)
            if call.thread and turn.lost:  # prompts are self-contained
                turn = Turn()
                await _take_turn(replace(call, thread=""), home, tools, turn, meter)
            model = turn.model or call.setting.model or home.config.get("model", "codex")
            if turn.tokens is not None:
                meter.usage = self._usage_of_turn(call, turn.thread, turn.tokens, model)
            if fault := turn.fault():
                raise fault
        except Fault as fault:
            turned_away = fault.cause in _TURNED_AWAY or not turn.thread
            if turned_away and not turn.worked and turn.tokens is None:
                meter.usage = prices.FREE
            raise
        overflow = call.setting.overflow if reads else ""
        return Reply(
            turn.text,
            model,
            urls=tuple(dict.fromkeys(turn.urls)),
            read=turn.read(Path(overflow)) if overflow else (),
            thread=None if call.thread is None else turn.thread,
            saw_pictures=bool(call.setting.pictures),
        )

    def _usage_of_turn(self, call: Call, thread: str, tokens: dict[str, int], model: str) -> Usage:
        """This turn's part of a thread's tokens. What another process began is counted again."""
        before = self._totals.get(thread, {})
        if call.thread is not None:
            self._totals[thread] = tokens
        counts = [max(0, tokens.get(kind, 0) - before.get(kind, 0)) for kind in _TOKENS]
        if self._per_token:
            return prices.priced(prices.OPENAI, model, *counts)
        return Usage(*counts[:3])


def payer(project: str) -> Payer:
    home = Home()
    url = home.provider.get("base_url") or home.config.get("openai_base_url", "")
    where = host_of(url) or home.config.get("model_provider", "OpenAI")
    if not home.uses_sign_in:
        return Payer("codex", "the provider in Codex's config.toml", where)
    if home.env.get("CODEX_API_KEY"):
        return Payer("codex", "the API key in CODEX_API_KEY", where)
    return Payer("codex", "the account of `codex login`", where)


def _executable() -> str:
    if found := shutil.which("codex"):
        return str(Path(found).absolute())
    install = "Run `npm install -g @openai/codex`, then `codex login`."
    raise CallFailed("missing", f"The Codex CLI is not on PATH. {install}")


async def _signed_in_by_key(home: Home) -> bool:
    """Raise if signed out. A subscription is the sign-in that is not by key."""
    if (variable := home.provider.get("env_key")) and not home.env.get(variable):
        raise CallFailed("auth", f"Codex's provider has no key. Set {variable}.")
    # `codex login status` knows neither of these.
    if variable or not home.uses_sign_in or home.env.get("CODEX_API_KEY"):
        return True
    code, said = await _output(home, "login", "status")
    if code and "not logged in" in said.lower():
        raise CallFailed("auth", "Codex is signed out. Run `codex login`, or set CODEX_API_KEY.")
    if code:
        raise Fault("other", said).failure("Codex cannot start", {"other": "Run `codex doctor`."})
    return "API key" in said


async def _find_tools(home: Home) -> list[str]:
    """Codex's own programs, which its sandbox must be able to read. Also proves that it works."""
    _, said = await _output(home, "sandbox", "--", "/bin/sh", "-c", _FIND_TOOLS)
    tools = [line for line in said.splitlines() if line.startswith("/") and Path(line).is_file()]
    if not tools:
        fault = Fault("other", said or "it found none of its tools")
        raise fault.failure("Codex's sandbox does not work here", {"other": "Run `codex doctor`."})
    return tools


@asynccontextmanager
async def _scratch() -> AsyncIterator[Path]:
    with tempfile.TemporaryDirectory(prefix="loyal-critic-", ignore_cleanup_errors=True) as folder:
        try:
            yield Path(folder).resolve()
        except (OSError, BadInput) as error:
            raise CallFailed("other", f"Codex could not start: {error}") from None


async def _output(home: Home, *arguments: str) -> tuple[int | None, str]:
    command = [_executable(), *arguments]
    async with _scratch() as scratch, reaped(command, home.env, scratch) as process:
        out, err = await process.communicate(b"")
        return process.returncode, (out + err).decode(errors="replace")


async def _take_turn(call: Call, home: Home, tools: list[str], turn: Turn, meter: Meter) -> None:
    async with _scratch() as scratch:
        arguments = await asyncio.to_thread(confine.arguments, call, home, tools, scratch)
        env = home.env | {"RUST_LOG": LOG_FILTER, "NO_COLOR": "1"}
        async with reaped([_executable(), *arguments], env, scratch) as process:
            assert process.stdin and process.stdout and process.stderr
            meter.usage = Usage()  # Codex reports tokens only for a turn that completes
            try:
                async with asyncio.TaskGroup() as pipes:
                    pipes.create_task(_send(process.stdin, call.prompt))
                    pipes.create_task(_follow(process.stdout, turn.on_event))
                    pipes.create_task(_follow(process.stderr, turn.on_log))
            except ExceptionGroup as group:
                raise group.exceptions[0] from None
            await process.wait()  # it may still be saving the thread


async def _send(pipe: asyncio.StreamWriter, prompt: str) -> None:
    with suppress(ConnectionError):  # it ended early, and says why
        pipe.write(prompt.encode())
        await pipe.drain()
    pipe.close()


async def _follow(pipe: asyncio.StreamReader, on_line: Callable[[str], None]) -> None:
    async for line in pipe:
        on_line(line.decode(errors="replace"))
