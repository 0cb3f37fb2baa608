"""Every sh and python block of the guides and tutorials runs, page by page, beside the demo's inputs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
GUIDES = sorted([*DOCS.glob("guides/*.md"), *DOCS.glob("tutorials/*.md")])
RUNNERS = {"sh": ["bash", "-euc"], "python": [sys.executable, "-c"]}


def examples(page):
    """Consecutive Python blocks share their names, so they run as one."""
    blocks = []
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        if language == "python" and blocks and blocks[-1][0] == "python":
            code = blocks.pop()[1] + code
        blocks.append((language, code))
    return blocks


@pytest.mark.parametrize("page", [page for page in GUIDES if examples(page)], ids=lambda page: page.stem)
def test_the_examples_run(page, demo_folder, tmp_path):
    folder = shutil.copytree(demo_folder, tmp_path / "demo")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in examples(page):
        done = subprocess.run(
            [*RUNNERS[language], code], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"
