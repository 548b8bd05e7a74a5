"""Each version runs its own code, with the dependencies that are installed."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from loyal_critic.core.proofs import Place, Stack
from loyal_critic.intake import Project
from loyal_critic.sandbox.toolchains import Toolchain
from loyal_critic.sandbox.unmounted import Unmounted
from support.proofs import BAD, GOOD, SHOWS_IT, prove, shop
from support.repo import Repo

pytestmark = pytest.mark.slow

PYTHON = Path(sys.executable).resolve()


def install(root, command):
    """An environment with one dependency, and an editable install of code outside src/."""
    subprocess.run([*command, root / ".venv"], check=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": root / ".venv"}))
    (packages / "money.py").write_text("CENT = 1\n")
    (packages / "_shop.pth").write_text(f"{root}/elsewhere\n")
    with (root / ".venv/bin/activate").open("a") as script:
        script.write("export WORD=canary\n")


@pytest.mark.parametrize("maker", ["venv", "copies", "uv", "worktree"])
def test_an_editable_install_leads_into_the_copy(tmp_path, maker):
    if maker == "uv" and not shutil.which("uv"):
        pytest.skip("uv is missing")
    repo = Repo(tmp_path / "shop")
    repo.commit({"elsewhere/prices.py": GOOD, ".gitignore": ".venv\n"})
    venv = [PYTHON, "-m", "venv", "--without-pip", *["--copies"] * (maker == "copies")]
    install(repo.root, ["uv", "venv", "-q", "--offline", "-p", PYTHON] if maker == "uv" else venv)
    if maker == "worktree":
        repo.git("worktree", "add", "-q", tmp_path / "other")
        repo = Repo(tmp_path / "other")
    repo.write({"elsewhere/prices.py": BAD})
    text = "import money, os\nos.system('cat .venv/bin/activate 2>/dev/null')\n"
    text += "assert not os.access(money.__file__, os.W_OK)\n" + SHOWS_IT.replace("shop.", "")
    proof = prove(repo, text, [Place(path="elsewhere/prices.py", line=3, end_line=3)])
    assert (proof.result, proof.before and proof.before.output) == ("regression", ""), proof


def test_a_shim_is_never_run_and_stands_for_the_pinned_version(tmp_path):
    repo = shop(tmp_path / "shop", {".nvmrc": "v18\n"})
    for version in ("18.2.0", "22.1.0"):
        (folder := tmp_path / f"nodenv/versions/{version}/bin").mkdir(parents=True)
        (folder / "node").write_bytes(b"\x7fELF")
    os.environ["PATH"] = f"{tmp_path}/nodenv/shims:{os.environ['PATH']}"
    tools = Toolchain(Project.at(repo.root), repo.root, [])
    assert tools.node == tmp_path / "nodenv/versions/18.2.0/bin/node"


SUMS = """\
// 💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶💶
import cent from "cent";
export function total(prices) {
  return prices.reduce((a, b) => a + b * cent, 0);
}
export const label = (cents) => `${cents}`;
"""
IN_NODE = """
    import { total } from "@shop/sums";
    if (total([5, 5]) !== 10) { console.log("FAIL: gave", total([5, 5])); process.exit(1); }
"""
AT = [Place(path="packages/sums/index.js", line=4, end_line=4)]


@pytest.fixture
def workspace(tmp_path):
    if not shutil.which("node"):
        pytest.skip("Node is missing")
    repo = Repo(tmp_path / "my shop")
    package = '{"name": "@shop/sums", "type": "module", "main": "index.js"}'
    files = {"package.json": '{"workspaces": ["packages/*"]}', ".gitignore": "node_modules\n"}
    repo.commit(files | {"packages/sums/package.json": package, AT[0].path: SUMS})
    repo.write({"node_modules/cent/index.js": "module.exports = 1;"})
    (repo.root / "node_modules/@shop").mkdir()
    (repo.root / "node_modules/@shop/sums").symlink_to("../../packages/sums")
    return repo.write({AT[0].path: SUMS.replace("prices.reduce", "[...new Set(prices)].reduce")})


def test_node_with_workspaces(workspace):
    fail = 'console.log("FAIL: x"); process.exit(1);'
    scripts = {
        "passes before the change": IN_NODE,
        "without running": f'import {{ label }} from "@shop/sums"; label(1); {fail}',
        "ran the cited code": 'import { total } from "@shop/sums"; total([]);',
        "reads packages": f'import {{ readFileSync as r }} from "fs"; r("{AT[0].path}"); {fail}',
        "something is missing": 'require("left-pad");',
    }
    for why, text in scripts.items():
        proof = prove(workspace, text, AT, "javascript")
        assert why in proof.why, proof


@pytest.mark.skipif(not shutil.which("socat"), reason="on Linux, that sandbox needs socat")
def test_workspaces_without_mounts(workspace):
    proof = prove(workspace, IN_NODE, AT, "javascript", route=Unmounted())
    assert proof.result == "regression", proof


def test_the_users_own_command_counts_only_if_the_script_needs_the_cited_file(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({"lib/total.sh": "total() { echo $(($1 + $2)); }\n"})
    repo.write({"lib/total.sh": "total() { echo $(($1 | $2)); }\n"})
    (tools := tmp_path / "tools").mkdir()
    (tools / "runner").write_text('. "./$1"')
    stack = Stack(f"sh {tools}/runner {{script}}", "proofs/one.txt", read=(str(tools),))
    shows = '. lib/total.sh; got=$(total 5 5); [ "$got" = 10 ] || { echo "FAIL: $got."; exit 1; }'
    at = [Place(path="lib/total.sh", line=1, end_line=1)]
    results = [
        prove(repo, text, at, "command", stack=stack).result
        for text in (shows, "echo FAIL: x; exit 1", "echo FAIL: $(date +%N); exit 1", "true")
    ]
    assert results == ["regression", *["inconclusive"] * 3]


def test_a_command_cannot_be_given_the_home_folder(tmp_path):
    proof = prove(shop(tmp_path / "shop"), "true", stack=Stack("sh {script}", "p", read=("~",)))
    assert proof.result == "inconclusive" and "holds your home" in proof.why
