"""Reading reports by rule.

The whole command, from a CSV file to the report, on all cores, on 85,355 synthetic reports of full length:
a history, the technique, a paragraph for each organ and an impression, drawn with a seed. The rules keep
nothing from one report for the next, so repeated sentences do not help them. The time is processor time, summed
over the processes; the goal is two minutes of two cores.
"""

import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.harness import Figure

REPORTS = 85_355
_ORGANS = {
    "Lower chest": [
        "The lung bases are clear. No pleural effusion.",
        "Mild dependent atelectasis. A {mm} mm nodule in the right lower lobe is unchanged.",
    ],
    "Liver": [
        "Normal in size and contour. No suspicious lesion. The portal and hepatic veins are patent.",
        "A {cm} cm lesion in segment {n} is consistent with a cyst. There is mild steatosis.",
        (
            "Multiple hypoenhancing lesions suspicious for metastases, the largest {cm} x {cm} cm in segment "
            "{n} (previously {cm} cm)."
        ),
    ],
    "Biliary tree": [
        "The gallbladder is unremarkable. No intrahepatic or extrahepatic ductal dilatation.",
        "Gallstones without wall thickening. The common bile duct measures {mm} mm.",
    ],
    "Pancreas": [
        "Homogeneous enhancement without mass or ductal dilatation.",
        (
            "There is a {cm} x {cm} cm hypoattenuating mass in the pancreatic head, abutting the superior "
            "mesenteric vein, with upstream duct dilatation to {mm} mm."
        ),
    ],
    "Spleen": ["Normal in size, measuring {cm} cm. A small splenule is noted.", "Unremarkable."],
    "Adrenal glands": ["No nodule or mass.", "A {mm} mm left adrenal nodule is compatible with an adenoma."],
    "Kidneys": [
        "Symmetric enhancement. No hydronephrosis, calculus or solid mass.",
        (
            "Simple cysts on both sides measure up to {cm} cm. A {mm} mm hypodensity is too small to "
            "characterize."
        ),
    ],
    "Bowel": [
        (
            "No obstruction or wall thickening. The appendix is normal. Scattered colonic diverticula without "
            "inflammation."
        )
    ],
    "Peritoneum": ["No free fluid, free air or collection.", "A small volume of ascites lies in the pelvis."],
    "Lymph nodes": [
        "No enlarged abdominal or pelvic lymph nodes.",
        "A portacaval node measures {mm} mm in short axis.",
    ],
    "Vessels": ["Moderate atherosclerotic calcification of the aorta and its branches, with no aneurysm."],
    "Pelvis": [
        "The urinary bladder is partly distended and appears normal. The pelvic organs are unremarkable."
    ],
    "Bones": ["Degenerative changes of the lumbar spine. No aggressive osseous lesion."],
}


def full_report(rng):
    findings = [f"{organ}: {rng.choice(options)}" for organ, options in _ORGANS.items()]
    lines = [
        f"HISTORY: {rng.randint(20, 90)}-year-old {rng.choice(['man', 'woman'])} with abdominal pain and weight loss.",
        "COMPARISON: CT of the abdomen, {n} months ago.",
        "TECHNIQUE: Helical CT of the abdomen and pelvis in the portal venous phase after 100 mL of intravenous "
        "contrast, with {n} mm slices. Coronal and sagittal images were reviewed. Dose reduction was used.",
        "FINDINGS:",
        *findings,
        "IMPRESSION:",
        f"1. {findings[3].partition(': ')[2]}",
        "2. No acute abnormality in the abdomen or pelvis. Other findings are described above.",
    ]
    return "\n".join(
        line.format(mm=rng.randint(3, 19), cm=rng.randint(8, 70) / 10, n=rng.randint(1, 8)) for line in lines
    )


def run():
    rng = random.Random(0)
    texts = [full_report(rng) for _ in range(REPORTS)]
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "reports.csv"), Path(folder, "out")
        pl.DataFrame({"case": [f"c{number}" for number in range(REPORTS)], "text": texts}).write_csv(table)
        subprocess.run(
            [sys.executable, "-m", "evenhand", "extract", table, "--out", out],
            check=True,
            capture_output=True,
        )
        assert pl.read_csv(out / "cases.csv")["age"].count() == REPORTS
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = used.ru_utime + used.ru_stime
    return [
        Figure(
            f"{REPORTS:,} reports of {sum(map(len, texts)) / REPORTS:,.0f} characters on average",
            f"{seconds:.0f} s",
            "under 240 s",
            seconds < 240,
        ),
        Figure(
            "Peak memory of the largest process",
            f"{used.ru_maxrss / (2**30 if sys.platform == 'darwin' else 2**20):.2f} GiB",
        ),
    ]
