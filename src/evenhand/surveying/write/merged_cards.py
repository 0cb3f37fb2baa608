"""A survey's merged cards as YAML files."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import yaml

from evenhand.surveying.merging import MergedTask
from evenhand.surveying.read.screening import MERGED_FOLDER


def merged_card_files(tasks: Sequence[MergedTask]) -> dict[str, bytes]:
    stems = [_stem(task.label) for task in tasks]
    uses = Counter(stems)
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    files = {}
    for stem, task in zip(stems, tasks, strict=True):
        # Names of three or four letters include those that Windows reserves, such as "con".
        if uses[stem] > 1 or len(stem) < 5:
            stem = f"{stem}_{hashlib.sha256(task.label.encode(errors='replace')).hexdigest()[:8]}"
        text = yaml.dump(
            task.document(), Dumper=dumper, sort_keys=False, allow_unicode=True, default_flow_style=False
        )
        files[f"{MERGED_FOLDER}/{stem}.yaml"] = text.encode()
    return files


def _stem(label: str) -> str:
    letters = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", letters))[:80] or "task"
