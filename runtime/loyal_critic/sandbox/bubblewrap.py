"""The route on Linux: new namespaces, with the copy mounted at the project's own path.

An editable install and a workspace's links name that path, so they lead into the copy.
"""

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from select import select

from loyal_critic.sandbox.jobs import Job, Unavailable, bounded, watch

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SETTINGS = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/mime.types", "/etc/ssl/openssl.cnf")
_TASKS = 1024  # threads count too. The kernel does not hold root to it, which leaves `watch`.
_REMEDY = (
    "It needs unprivileged user namespaces: on Ubuntu 24.04, add an AppArmor profile for bwrap;"
    " in a container, allow them."
)


class Bubblewrap:
    name = "bubblewrap"
    mounts = True

    def run(self, job: Job) -> int:
        if not (program := shutil.which("bwrap")):
            raise Unavailable("bubblewrap is missing. Install it, as by `apt install bubblewrap`.")
        reader, writer = os.pipe()
        with os.fdopen(reader, "rb") as reports, job.output.open("ab") as output:
            command = [program, *_options(program, job), "--json-status-fd", str(writer), "--"]
            try:
                process = subprocess.Popen(
                    [*command, *bounded(job, f"-u {_TASKS}", f"-p {_TASKS}")],
                    env=job.env,
                    cwd="/",
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    pass_fds=[writer],
                    start_new_session=True,
                )
            finally:
                os.close(writer)
            first = json.loads(reports.readline() or "{}").get("child-pid", process.pid)
            try:
                watch(job, process.pid, output, lambda wait: any(select([reports], [], [], wait)))
                process.wait()
            finally:
                # The kernel ends a namespace with its first process, before bwrap can return.
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.kill(first, signal.SIGKILL)
                process.wait()
            for report in map(json.loads, reports):
                if "exit-code" in report:  # a sandbox that fails exits 1 too, but without this
                    return int(report["exit-code"])
        cause = job.output.read_text(errors="replace").strip()[:300]
        raise Unavailable(f"bubblewrap did not start ({cause}). {_REMEDY}")


def _options(program: str, job: Job) -> Iterator[str]:
    known = _help(program)
    yield from ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--hostname", "proof")
    yield from ("--die-with-parent", "--new-session", "--as-pid-1")
    if "--disable-userns" in known:
        yield "--disable-userns"
    for path in map(Path, _SYSTEM):
        if path.is_symlink():
            yield from ("--symlink", str(path.readlink()), str(path))
        else:
            yield from ("--ro-bind-try", str(path), str(path))
    for name in _SETTINGS:
        yield from ("--ro-bind-try", name, name)
    yield from ("--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev")
    size = ["--size", str(job.limits.disk)] if "--size" in known else []
    home = Path.home().resolve()
    exposed = any(map(home.is_relative_to, _SYSTEM)) and home.is_dir()
    emptied = ["/tmp", "/dev/shm", str(home)] if exposed else ["/tmp", "/dev/shm"]
    for folder in emptied:
        yield from (*size, "--tmpfs", folder)
    for name, text in _accounts().items():
        (file := job.output.with_name(name)).write_text(text)
        yield from ("--ro-bind", str(file), f"/etc/{name}")
    yield from ("--bind", str(job.copy), str(job.project), "--bind", str(job.notes), str(job.notes))
    for seen, real in sorted(job.readable.items()):
        is_there = any(map(seen.is_relative_to, _SYSTEM)) and not seen.is_relative_to(job.project)
        if not is_there or (exposed and seen.is_relative_to(home)):
            yield from ("--ro-bind", str(real), str(seen))
    for file in job.hidden:
        yield from ("--ro-bind", os.devnull, str(file))
    yield from ("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(job.project))


def _accounts() -> dict[str, str]:
    return {
        "passwd": f"proof:x:{os.getuid()}:{os.getgid()}::/tmp:/bin/sh\n",
        "hosts": "127.0.0.1 localhost proof\n",
    }


@cache
def _help(program: str) -> str:
    """Older releases lack some options."""
    return subprocess.run([program, "--help"], capture_output=True, text=True, env={}).stdout
