import shutil
import sys

import pytest

from loyal_critic.github import gh
from support.github import GitHub


@pytest.fixture
def github(_sealed, tmp_path, monkeypatch):
    """A GitHub that gh and git find in this test, with one repository and no pull request yet."""
    if not shutil.which("gh") or sys.platform != "linux":
        pytest.skip("needs gh on Linux, where SSL_CERT_FILE says whom it trusts")
    monkeypatch.setattr(gh, "PAUSE", 0)
    with GitHub(tmp_path) as server:
        server.repo.commit({"bank.py": "".join(f"LINE_{n} = {n}\n" for n in range(1, 41))})
        yield server
