"""Run the named benchmarks, or all, and write docs/benchmarks.md.

A benchmark is a module `bench_NAME` with `run() -> list[Figure]`. The first line of its docstring is its
heading and the rest its method. Each one replaces its own section of the page.
"""

import os
import platform
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
INTRODUCTION = """# Benchmarks

`make benchmarks` reruns everything here and rewrites this page; `make benchmarks ONLY=NAME` reruns one
section. A speed is a ratio to a peer timed in the same run. Simulations are seeded.

"""


def section(name):
    module = import_module(f"benchmarks.bench_{name}")
    heading, _, method = module.__doc__.strip().partition("\n")
    lines = [f"<!-- {name} -->", f"## {heading.rstrip('.')}", "", method.strip(), ""]
    lines += ["| What | Measured | Goal | |", "|---|---|---|---|"]
    for figure in module.run():
        verdict = "" if figure.met is None else "met" if figure.met else "**missed**"
        lines.append(f"| {figure.what} | {figure.measured} | {figure.goal} | {verdict} |")
    machine = f"{os.cpu_count()} cores, {platform.machine()} {platform.system()}, Python {platform.python_version()}"
    return "\n".join([*lines, "", f"`ONLY={name}`; {machine}.", "", ""])


def update_page(name, text, names):
    with FileLock(user_cache_path("evenhand", ensure_exists=True) / "benchmarks.lock"):
        page = PAGE.read_text("utf-8") if PAGE.exists() else ""
        sections = {m[1]: m[0] for m in re.finditer(r"<!-- (\w+) -->.*?(?=<!-- |\Z)", page, re.DOTALL)}
        sections[name] = text
        body = "".join(sections[one].rstrip() + "\n\n" for one in names if one in sections)
        PAGE.write_text((INTRODUCTION + body).rstrip() + "\n", "utf-8")


def main(chosen):
    names = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    if unknown := set(chosen) - set(names):
        sys.exit(f"No benchmark {', '.join(unknown)}. Choose from {', '.join(names)}.")
    if len(chosen) == 1:
        text = section(chosen[0])
        print(text)
        update_page(chosen[0], text, names)
        return
    # A process each, so that one's threads and memory do not weigh on the next.
    failed = [name for name in chosen or names if subprocess.call([sys.executable, "-m", "benchmarks", name])]
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
