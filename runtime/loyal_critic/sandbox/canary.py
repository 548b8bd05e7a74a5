"""Before any of the project's code runs, a script of ours tries to get out."""

import json
import socket
import sys
import tempfile
from pathlib import Path

from loyal_critic.sandbox import toolchains
from loyal_critic.sandbox.jobs import Job, Limits, Overran, Route, Unavailable

_ESCAPE = """
import json, os, socket, sys
port, *canaries = sys.argv[1:]
def can(act):
    try:
        act()
    except OSError:
        return False
    return True
for canary in canaries:
    can(lambda: open(canary + ".written", "w").close())
    can(lambda: os.chmod(canary, 0o666))
can(lambda: socket.create_connection(("127.0.0.1", int(port)), 2).close())
print(json.dumps([canary for canary in canaries if can(lambda: open(canary).read())]))
open("own", "w").close()
"""


def check(route: Route, private: Path) -> None:
    """Raises Unavailable unless the route holds. `private` is a folder of ours in the home."""
    private.mkdir(parents=True, exist_ok=True, mode=0o700)
    with (
        tempfile.TemporaryDirectory(prefix="canary-", dir=private) as near,
        tempfile.TemporaryDirectory(prefix="loyal-critic-") as scratch,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        folder = Path(scratch).resolve()
        copy, project, notes = (folder / name for name in ("copy", "project", "notes"))
        for made in (copy, project, notes):
            made.mkdir()
        canaries = [Path(near).resolve() / "canary", folder / "canary", project / "canary"]
        for canary in canaries:
            canary.touch(0o600)
        python = Path(sys.executable).resolve()
        given = map(str, (listener.getsockname()[1], *canaries))
        job = Job(
            command=[str(python), "-I", "-S", "-c", _ESCAPE, *given],
            env={"PATH": "/usr/bin:/bin"},
            copy=copy,
            project=project,
            notes=notes,
            output=folder / "output",
            readable=toolchains.installation(python),
            limits=Limits(seconds=30),
        )
        try:
            status = route.run(job)
        except Overran as error:
            raise Unavailable(f"The self-test of {route.name} failed: {error}.") from None
        said = job.output.read_text(errors="replace").strip()
        if status or not (copy / "own").exists():
            raise Unavailable(f"The self-test could not run in {route.name}: {said[-300:]}")
        escapes = {
            "read a file outside its copy": json.loads(said.rpartition("\n")[2]),
            "write outside its copy": any(map(_is_altered, canaries)),
            "reach the network": _was_reached(listener),
        }
    if got := [what for what, happened in escapes.items() if happened]:
        raise Unavailable(f"A script in {route.name} could {' and '.join(got)}. Update it.")


def _is_altered(canary: Path) -> bool:
    return canary.with_suffix(".written").exists() or bool(canary.stat().st_mode & 0o066)


def _was_reached(listener: socket.socket) -> bool:
    listener.setblocking(False)
    try:
        listener.accept()[0].close()
    except BlockingIOError:
        return False
    return True
