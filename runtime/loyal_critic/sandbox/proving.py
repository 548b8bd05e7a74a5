"""A script is run on the change and on the base, as often as it takes to trust the result."""

import re
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event, Lock, Semaphore
from typing import Self

from loyal_critic.checkouts import main_checkout
from loyal_critic.core import proofs
from loyal_critic.core.errors import BadInput, NoVerdict
from loyal_critic.core.matter import Matter
from loyal_critic.core.proofs import Place, Proof, Script, Stack, Trial
from loyal_critic.intake.kinds import LINK
from loyal_critic.intake.project import Project
from loyal_critic.intake.secrets.masking import mask
from loyal_critic.sandbox import canary, touch, trees
from loyal_critic.sandbox.bubblewrap import Bubblewrap
from loyal_critic.sandbox.jobs import Job, Limits, Overran, Route, Unavailable
from loyal_critic.sandbox.toolchains import Toolchain
from loyal_critic.sandbox.trees import File, Tree
from loyal_critic.sandbox.unmounted import Unmounted
from loyal_critic.sandbox.workspace import Copy, new_workspace, remove

SIDE_BY_SIDE = 3
LONGEST_OUTPUT = 4000
_QUICK = 5.0  # seconds. A script this quick is run three times on a version, any other twice.
_CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_FAULTS = (Unavailable, BadInput, NoVerdict, OSError, RecursionError)


def _route() -> Route:
    if sys.platform not in ("linux", "darwin"):
        raise Unavailable("Proofs need Linux or macOS.")
    return Bubblewrap() if sys.platform == "linux" else Unmounted()


@dataclass(frozen=True)
class Setup:
    stack: Stack | None = None
    denied: tuple[str, ...] = ()  # the rules that the run began with, besides today's
    limits: Limits = field(default_factory=Limits)
    route: Route | None = None  # by default, this system's


def self_test(private: Path) -> str:
    """The name of the confinement, if it holds here. Raises Unavailable."""
    canary.check(route := _route(), private)
    return route.name


@dataclass
class _Task:
    """One script, with all that its runs share."""

    script: Script
    tools: Toolchain
    copy: Copy
    places: Sequence[Place]
    sources: Sequence[str]
    masked: set[str] = field(default_factory=set)


class Sandbox:
    """Its methods block, and several threads may call them at once."""

    def __init__(self, matter: Matter, setup: Setup, private: Path) -> None:
        self._matter, self._setup, self._private = matter, setup, private
        self._cancelled, self._lock, self._room = Event(), Lock(), Semaphore(SIDE_BY_SIDE)
        self._idle: list[Copy] = []
        self._scanned: set[tuple[str, File]] = set()  # for secrets
        self._masks: dict[tuple[str, File], File] = {}  # those of them that held a secret
        self._scratch: Path | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends what is running, waits for that, and removes the copies."""
        self._cancelled.set()
        for _ in range(SIDE_BY_SIDE):
            self._room.acquire()
        with self._lock:
            if self._scratch:
                with suppress(OSError, RecursionError):
                    remove(self._scratch)
        self._room.release(SIDE_BY_SIDE)

    def open(self) -> Toolchain:
        """Test the confinement and list the files, once. Raises Unavailable."""
        with self._lock:
            try:
                if self._cancelled.is_set():
                    raise Unavailable("The run was interrupted.")
                if not self._scratch:
                    self._open()
                return self._tools([exhibit.name for exhibit in self._matter.exhibits])
            except _FAULTS as error:
                raise Unavailable(str(error)) from None

    def prove(self, script: Script, places: Sequence[Place], quoted: str = "") -> Proof:
        """`quoted` is the text at the places."""
        try:
            self.open()
            with self._task(script, places) as task:
                if words := proofs.looks_at_version(script, task.sources, quoted):
                    why = f"The script looks at which version it is on, with `{words}`."
                    return Proof(result="inconclusive", why=why, script=script)
                return self._prove(task)
        except _FAULTS as error:
            return Proof(result="inconclusive", why=f"Nothing was run. {error}", script=script)

    def again(self, proof: Proof) -> Trial:
        """A proof that has failed before, on the matter as it is now. A fix may move any code."""
        assert proof.script
        try:
            self.open()
            with self._task(proof.script, proof.after.touched if proof.after else ()) as task:
                return proofs.steady(self._repeat(task, self._after))
        except _FAULTS as error:
            return Trial(ended="broken", happened=f"nothing was run. {error}".rstrip("."))

    def _open(self) -> None:
        if not self._matter.browsable:
            raise Unavailable("There is no project here, only a home folder. Start in the project.")
        self._route = self._setup.route or _route()
        canary.check(self._route, self._private)
        self._project = own = Project.at(Path(self._matter.project), self._setup.denied)
        self._checkout = _installed_at(own.root)
        if self._matter.revision:  # its files are in a private copy, which has no dependencies
            own = own.copied_to(Path(self._matter.folder))
        self._before, self._after = trees.versions(own, self._matter)
        self._scratch = new_workspace(self._after, in_memory=self._route.mounts)

    def _tools(self, cited: Sequence[str]) -> Toolchain:
        names = self._after.keys() | (self._before or {}).keys()
        return Toolchain(self._project, self._checkout, names, cited, self._setup.stack)

    @contextmanager
    def _task(self, script: Script, places: Sequence[Place]) -> Iterator[_Task]:
        assert self._scratch
        places = [place for place in dict.fromkeys(places) if place.path in self._after]
        paths = [*(place.path for place in places), *self._changed()]
        sources = [path for path in dict.fromkeys(paths) if proofs.is_source(path)]
        with self._room:
            with self._lock:
                copy = self._idle.pop() if self._idle else Copy(self._scratch)
            yield _Task(script, self._tools(paths), copy, places, sources)
            self._idle.append(copy)  # not after a fault, which may have left it in any state

    def _changed(self) -> list[str]:
        return [e.name for e in self._matter.exhibits if e.name in self._after]

    def _prove(self, task: _Task) -> Proof:
        after = proofs.steady(self._repeat(task, self._after))
        if after.ended != "broken":
            after = replace(after, touched=(*after.touched, *self._needed(task, after)))
        is_due = self._before is not None and after.ended == "failed" and not proofs.unsound(after)
        before = self._repeat(task, self._before or {}) if is_due else []
        result, why = proofs.derive(after, before)
        return Proof(
            result=result,
            why=why,
            script=task.script,
            happened=after.happened if after.ended == "failed" else "",
            after=after,
            before=proofs.steady(before) if before else None,
            masked=tuple(sorted(task.masked)),
        )

    def _needed(self, task: _Task, seen: Trial) -> tuple[Place, ...]:
        """Of places that cannot be traced, those without whose file the script ends otherwise."""
        places = [place for place in task.places if not touch.is_traced(place.path)]
        sources = [place for place in places if proofs.is_source(place.path)]
        if any(proofs.is_source(place.path) for place in task.places):
            groups = [[p for p in sources if p.path == path] for path in {p.path for p in sources}]
        else:  # it cites a document, or nothing
            groups = [[*places, *map(Place, self._changed())]]
        return tuple(place for group in groups if self._needs(task, seen, group) for place in group)

    def _needs(self, task: _Task, seen: Trial, places: Sequence[Place]) -> bool:
        without = self._run(task, self._after | {place.path: File(b"") for place in places})
        if without.ended != seen.ended:
            return True
        # A failure whose words differ each time would seem to depend on anything.
        differs = not proofs.same_failure(seen, without)
        return differs and proofs.same_failure(seen, self._run(task, self._after))

    def _repeat(self, task: _Task, tree: Tree) -> list[Trial]:
        first = self._run(task, tree)
        if first.ended == "broken":
            return [first]
        more = 2 if first.seconds < _QUICK else 1
        return [first, *(self._run(task, tree) for _ in range(more))]

    def _run(self, task: _Task, tree: Tree) -> Trial:
        """Masking every file would take minutes, so those that a run has read are masked after it.

        If one held a secret, nothing of that run is kept, and it is made again on the masked file.
        """
        while True:
            masks = {n: safe for (n, file), safe in [*self._masks.items()] if tree.get(n) == file}
            trial = self._once(task, tree | masks)
            read = task.copy.restore() & tree.keys()
            self._scan({name: tree[name] for name in read})
            secret = {name for name in read if (name, tree[name]) in self._masks}
            if secret <= masks.keys():
                task.masked |= secret
                return trial

    def _scan(self, files: Tree) -> None:
        fresh = {name: file for name, file in files.items() if (name, file) not in self._scanned}
        for name, data in trees.contents(fresh):
            file = fresh[name]
            if file.mode != LINK and (safe := trees.masked(name, data)) != data:
                self._masks[name, file] = File(safe, file.mode)
            self._scanned.add((name, file))

    def _once(self, task: _Task, tree: Tree) -> Trial:
        if self._cancelled.is_set():
            raise Unavailable("The run was interrupted.")
        tools, mounts = task.tools, self._route.mounts
        name, command = tools.command(task.script)
        links = {} if mounts else {n: File(to.encode(), LINK) for n, to in tools.links()}
        task.copy.hold(links | tree | {name: File(task.script.text.encode())})
        root = self._checkout if mounts else task.copy.folder
        sources = {
            path: (task.copy.folder / path).read_bytes().decode(errors="replace")
            for path in {place.path for place in task.places}
            if path in tree and tree[path].mode != LINK and touch.is_traced(path)
        }
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        (notes := folder / "notes").mkdir()
        (notes / "tmp").mkdir()
        touch.prepare(notes, root, name, task.places, task.sources)
        job = Job(
            command=command,
            env=touch.probed(tools.env(root, "/tmp" if mounts else str(notes / "tmp")), notes),
            copy=task.copy.folder,
            project=self._checkout,
            notes=notes,
            output=folder / "output",
            readable=tools.readable() | {touch.PROBES: touch.PROBES},
            hidden=tools.hidden(),
            limits=self._setup.limits,
            cancelled=self._cancelled,
        )
        trial = replace(
            self._execute(job),
            touched=touch.touched(notes, root, task.places, sources),
            peeked=touch.peeked(notes, root, task.sources),
        )
        remove(folder)
        return trial

    def _execute(self, job: Job) -> Trial:
        with job.output.open("w+b") as output:  # opened first, as a script may swap it for a link
            began, status, bound = time.monotonic(), 0, ""
            try:
                status = self._route.run(job)
            except Overran as error:
                bound = str(error)
            seconds = round(time.monotonic() - began, 3)
            text = _CONTROLS.sub("", output.read(job.limits.output).decode(errors="replace"))
        text = text.replace(str(job.notes / "tmp"), "/tmp").replace(str(job.copy), str(job.project))
        text = mask(text)
        trial = Trial(ended="broken", happened=bound) if bound else proofs.trial(status, text)
        return replace(trial, output=_shortened(text), seconds=seconds)


def _installed_at(root: Path) -> Path:
    """A fresh worktree has no dependencies, and can borrow those of its main checkout."""
    has_own = any((root / name).is_dir() for name in (".venv", "venv", "node_modules"))
    return root if has_own else main_checkout(root)


def _shortened(text: str) -> str:
    half = LONGEST_OUTPUT // 2
    if len(text) <= LONGEST_OUTPUT:
        return text.rstrip()
    return f"{text[:half]}\n[{len(text) - 2 * half} characters left out]\n{text[-half:].rstrip()}"
