import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from evenhand.cli.main import run

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def unavailable(reason):
    """Skip for want of data or a program, except in CI, where everything must run."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        unavailable("the reference data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def program():
    """Return a function that finds a program on PATH."""
    return lambda name: shutil.which(name) or unavailable(f"{name} is not installed")


@pytest.fixture(scope="module")
def browser(program):
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    # Each window would otherwise start processes for an address bar that nobody sees.
    unused = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,MediaRouter,Translate"
    light = ["--disable-gpu", "--disable-software-rasterizer", f"--disable-features={unused}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=[*quiet, *light])


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return invoke


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """What `evenhand demo` wrote, made once for all workers. Copy it before changing it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if os.environ.get("PYTEST_XDIST_WORKER") else root
    with FileLock(root / "demo.lock"):
        if not (root / "demo" / "result.json").exists():
            subprocess.run([sys.executable, "-m", "evenhand", "demo", "--out", "demo"], cwd=root, check=True)
    return root / "demo"
