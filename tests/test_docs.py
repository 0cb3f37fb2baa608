"""Every sh and python block of the guides and tutorials runs, page by page, beside the demo's inputs."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
GUIDES = sorted([*DOCS.glob("guides/*.md"), *DOCS.glob("tutorials/*.md")])
RUNNERS = {"sh": ["bash", "-euc"], "python": [sys.executable, "-c"]}
COMMAND = re.compile(r".*<<'?(\w+)'?\n(?s:.*?)^\1$|.+", re.M)
PLAIN_COMMAND = re.compile(r"evenhand [^|<>$&]*")


def examples(page):
    """Consecutive Python blocks share their names, so they run as one. Shell blocks run command by command."""
    blocks = []
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        if language == "python" and blocks and blocks[-1][0] == "python":
            code = blocks.pop()[1] + code
        steps = COMMAND.finditer(code.replace("\\\n", "")) if language == "sh" else [[code]]
        blocks += [(language, step[0]) for step in steps]
    return blocks


@pytest.mark.parametrize("page", [page for page in GUIDES if examples(page)], ids=lambda page: page.stem)
def test_the_examples_run(page, demo_folder, tmp_path, cli):
    folder = shutil.copytree(demo_folder, tmp_path, dirs_exist_ok=True)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in examples(page):
        if language == "sh" and PLAIN_COMMAND.fullmatch(code):  # saves starting Python for each
            outcome = cli(*shlex.split(code)[1:])
            assert outcome.status == 0, f"{code}\n{outcome.err}"
            continue
        done = subprocess.run(
            [*RUNNERS[language], code], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"
