import os
import sys

import pytest

from support.installing import checkout, council_model, make_project, run

_PIP_NEEDS = ("PIP_", "SSL_CERT_", "REQUESTS_CA_", "HOME", "XDG_CONFIG_", "XDG_CACHE_", "NETRC")


@pytest.fixture(scope="session")
def wheelhouse(tmp_path_factory, outer_env):
    """Our wheel and all that it needs: the session's one download, with the user's pip settings."""
    folder = tmp_path_factory.mktemp("wheelhouse")
    source = checkout(folder / "source")
    settings = {
        name: value
        for name, value in outer_env.items()
        if name.startswith(_PIP_NEEDS) or name.lower().endswith("_proxy")
    }
    wanted = ("--prefer-binary", "-c", "constraints.txt", ".[openai]", "hatchling")
    run(sys.executable, "-m", "pip", "wheel", "-w", folder, *wanted, cwd=source, env=settings)
    return folder


@pytest.fixture
def pip(_sealed, wheelhouse):
    """Every pip in this test installs from the wheelhouse, and compiles nothing."""
    os.environ.update(
        PIP_CONFIG_FILE=os.devnull,
        PIP_NO_INDEX="1",
        PIP_FIND_LINKS=wheelhouse.as_uri(),
        PIP_COMPILE="0",
        PIP_DISABLE_PIP_VERSION_CHECK="1",
    )


@pytest.fixture
def source(tmp_path):
    return checkout(tmp_path / "my checkout")


@pytest.fixture
def project(tmp_path, api):
    """A folder in which a council on the loopback model ends in `block`."""
    api.model = council_model
    return make_project(tmp_path / "project")
