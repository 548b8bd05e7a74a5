"""Every test runs in a sealed environment, from which no hosted model can be reached."""

import gc
import os
import re
import socket
import tempfile
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from subprocess import Popen
from unittest import mock

import pytest
from hypothesis import settings

from support import sealed_env
from support.messages_api import MessagesAPI
from support.slow import is_slow

OUTER_ENV = dict(os.environ)
DISK = "/tmp"  # not pytest's own folder, whose paths are too long for a Unix socket
MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else DISK

settings.register_profile("quick", max_examples=50, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="also run those in thorough.txt")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: starts another program, or is a property test")


def pytest_itemcollected(item):
    if is_slow(item):
        item.add_marker("slow")


def pytest_collection_modifyitems(config, items):
    """A test that is named in full, with `::`, is always run."""
    if config.getoption("thorough") or any("::" in arg for arg in config.args):
        return
    globs = re.findall(r"^\w.*", Path(__file__).with_name("thorough.txt").read_text(), re.M)
    left = {i for i in items if any(fnmatchcase(i.nodeid, f"tests/{glob}") for glob in globs)}
    config.hook.pytest_deselected(items=list(left))
    items[:] = [item for item in items if item not in left]


def pytest_collection():
    gc.disable()  # collecting is importing, which makes next to no garbage


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks every library again
    gc.enable()


@contextmanager
def sealed(url, under=DISK):
    with (
        tempfile.TemporaryDirectory(prefix="lc", dir=under, ignore_cleanup_errors=True) as root,
        mock.patch.dict(os.environ, sealed_env(os.environ, root, url), clear=True),
        mock.patch.object(tempfile, "tempdir", None),
        mock.patch.object(os, "fsync", lambda file: None),  # only a power cut would tell
    ):
        yield Path(root)


@pytest.fixture(scope="session", autouse=True)
def dead_url(tmp_path_factory):
    """A loopback address that refuses connections. Also seals fixtures of wider scope."""
    tmp_path_factory.getbasetemp()  # settled now, so that it outlives each test's TMPDIR
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        with sealed(url):
            yield url


@pytest.fixture(autouse=True)
def _sealed(request, dead_url):
    """A quick test's files are kept in memory: removing them from a disk takes as long as it."""
    with sealed(dead_url, DISK if request.node.get_closest_marker("slow") else MEMORY) as root:
        yield root


@pytest.fixture(autouse=True)
def _no_client_in_a_quick_test(request):
    """The runtime can start one where the test itself shows no sign of it."""
    started, popen = set(), Popen.__init__

    def noted(self, args, *rest, **options):
        started.add(Path(args if isinstance(args, str | Path) else args[0]).name)
        popen(self, args, *rest, **options)

    with mock.patch.object(Popen, "__init__", noted):
        yield
    if not request.node.get_closest_marker("slow"):
        assert not started & {"claude", "codex", "gh"}, "mark this test slow"


@pytest.fixture
def tmp_path(request, _sealed):
    if request.node.get_closest_marker("slow"):
        return request.getfixturevalue("tmp_path")
    (folder := _sealed / "work").mkdir()
    return folder.resolve()


@pytest.fixture(scope="session")
def outer_env():
    """The environment that pytest started in. Take single keys from it, such as pip's."""
    return dict(OUTER_ENV)


@pytest.fixture
def api(_sealed):
    """A Messages server that every client in this test finds. Set `api.model` to script it."""
    with MessagesAPI() as server:
        os.environ["ANTHROPIC_BASE_URL"] = server.url
        yield server
