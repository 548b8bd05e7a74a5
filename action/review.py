"""The GitHub Action's review step: inputs from the environment, results as files and outputs."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from loyal_critic.cli.exits import BAD_INPUT, NO_VERDICT
from loyal_critic.convene import sealed
from loyal_critic.core.errors import BadInput
from loyal_critic.core.value import from_plain, to_json
from loyal_critic.core.verdict import NoRun, Verdict
from loyal_critic.render import comments, markdown, sarif


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def is_on(name: str) -> bool:
    if given(name).lower() not in ("true", "false", ""):
        raise BadInput(f"`{name}` must be true or false.")
    return given(name).lower() == "true"


def pull_request() -> dict[str, Any]:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if not (found := event.get("pull_request")):
        raise BadInput("`comment` needs a pull request's event.")
    return dict(found)


def options() -> Iterator[str]:
    """Each as --name=value, so that no value can pass for an option."""
    target = os.environ.get("GITHUB_BASE_REF")
    if is_on("comment"):
        pull, target = pull_request(), None
        # The job's result is shown on its own commit, so it must not judge a later one.
        yield from ("--comment", f"--target={pull['html_url']}", f"--head={pull['head']['sha']}")
    if base := given("base") or (target and f"origin/{target}"):
        yield f"--base={base}"
    yield from (f"--lens={lens}" for lens in given("lenses").replace(",", " ").split())
    for name in ("brief", "fail-on", "budget", "model", "judge"):
        if given(name):
            yield f"--{name}={given(name)}"
    yield from (f"--{name}" for name in ("deep", "prove") if is_on(name))


def environment_and_folder() -> dict[str, Any]:
    """A pull request is read from GitHub in an empty folder, where its settings have no say."""
    if not is_on("comment"):
        return {}
    env = dict.fromkeys(("GH_TOKEN", "GH_ENTERPRISE_TOKEN"), given("github-token")) | {
        "GH_HOST": urlsplit(os.environ["GITHUB_SERVER_URL"]).netloc,
        sealed.SECRET: given("recheck-key") or os.environ["ANTHROPIC_API_KEY"],
    }
    # A proof needs the dependencies that the job installed in the checkout.
    folder = None if is_on("prove") else tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"])
    return {"env": os.environ | env, "cwd": folder}


def review() -> tuple[Verdict | NoRun, int]:
    try:
        arguments = ["review", "--format=json", *options()]
    except BadInput as error:
        return NoRun(status="incomplete", reason=str(error)), BAD_INPUT
    token = secrets.token_hex()  # the runner obeys ::commands::, and progress quotes others' text
    print(f"::stop-commands::{token}", flush=True)
    done = subprocess.run(
        [sys.executable, "-I", "-m", "loyal_critic", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=sys.stdout,
        check=False,
        **environment_and_folder(),
    )
    print(f"\n::{token}::")
    try:
        result = json.loads(done.stdout)
    except ValueError:  # a crash exits 1 too, and must not pass for a failed gate
        code = BAD_INPUT if done.returncode == BAD_INPUT else NO_VERDICT
        return NoRun(status="incomplete", reason="No verdict: the step's log has the cause."), code
    shape: type[Verdict | NoRun] = Verdict if result["run"] else NoRun
    return from_plain(result, shape), done.returncode


def publish(result: Verdict | NoRun) -> None:
    if isinstance(result, Verdict):
        report, text = result.report, markdown.render(comments.for_others(result))
    else:
        report, text = None, markdown.inline(result.reason) + "\n"
    files = {"json": to_json(result).decode(), "markdown": text}
    if result.status != "incomplete":  # uploading a failure could close every open alert
        files["sarif"] = json.dumps(sarif.render(result))

    folder = Path(tempfile.mkdtemp(prefix="loyal-critic-", dir=os.environ["RUNNER_TEMP"]))
    outputs = {"outcome": result.outcome or result.status, "report": report or ""}
    for name, content in files.items():
        path = folder / f"verdict.{name.replace('markdown', 'md')}"
        path.write_text(content, "utf-8")
        outputs[name] = str(path)
    append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
    append("GITHUB_STEP_SUMMARY", text)
    print(f"Outcome: {outputs['outcome']}. The job's summary has the rest.")


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


if __name__ == "__main__":
    verdict, code = review()
    publish(verdict)
    sys.exit(code)
