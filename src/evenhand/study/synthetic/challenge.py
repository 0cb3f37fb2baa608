"""A synthetic liver-tumour challenge, with three things planted for the report to find.

Aster and Birch are equally good, Cedar misses most tumours under 2 cm, and the card's licences conflict.
"""

import gzip
from dataclasses import dataclass

import nibabel
import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenhand.core.arrays import Bools, Floats

TEST_CASES, TRAINING_CASES = 120, 240
SMALL_TUMOUR_MM = 20
# How far each team's outlines stray, as a share of the structure's radius.
TEAM_ERRORS = {"Aster": 0.07, "Birch": 0.07, "Cedar": 0.085, "Dahlia": 0.115, "Elm": 0.15, "Fir": 0.2}

_SHAPE, _SPACING_MM = (64, 56, 40), (2.0, 2.0, 2.5)
_LIVER_RADII_MM = np.array([48.0, 40.0, 36.0])
_AXES = np.meshgrid(
    *((np.arange(n) - n / 2) * mm for n, mm in zip(_SHAPE, _SPACING_MM, strict=True)),
    indexing="ij",
    sparse=True,
)


@dataclass(frozen=True)
class _Ellipsoid:
    centre: Floats
    radii: Floats

    def redrawn(self, error: float, rng: np.random.Generator) -> "_Ellipsoid":
        return _Ellipsoid(
            self.centre + self.radii * rng.normal(0, error, 3), self.radii * rng.lognormal(0, error, 3)
        )

    def voxels(self) -> Bools:
        x, y, z = (
            ((axis - at) / radius) ** 2
            for axis, at, radius in zip(_AXES, self.centre, self.radii, strict=True)
        )
        inside: Bools = x + y + z <= 1
        return inside


def challenge_files(seed: int = 0) -> dict[str, bytes]:
    """Return masks, cases, reports and a classification task, by relative path."""
    rng = np.random.default_rng(seed)
    cases = _cases(rng)
    tested = cases.filter(pl.col("split") == "test")
    tables = {"cases.csv": cases, "reports.csv": _reports(tested, rng), **_classification(tested, rng)}
    files = {name: table.write_csv().encode() for name, table in tables.items()}
    for index, (case, size) in enumerate(tested.select("case", "tumour_size_mm").iter_rows()):
        liver = _Ellipsoid(np.zeros(3), _LIVER_RADII_MM * rng.uniform(0.85, 1.05, 3))
        tumour = _Ellipsoid(rng.uniform(-7, 7, 3), size / 2 * np.array([1, *rng.uniform(0.8, 1, 2)]))
        files[f"references/{case}.nii.gz"] = _nifti(liver, tumour)
        difficulty = rng.lognormal(0, 0.25)
        # The tied teams take turns at having the better case.
        luck = {"Aster": 0.6, "Birch": 1.4} if index % 2 else {"Aster": 1.4, "Birch": 0.6}
        for team, usual in TEAM_ERRORS.items():
            error = usual * difficulty * luck.get(team, 1)
            missed = team == "Cedar" and size < SMALL_TUMOUR_MM and rng.random() < 0.7
            found = None if missed else tumour.redrawn(error, rng)
            files[f"predictions/{team}/{case}.nii.gz"] = _nifti(liver.redrawn(error / 3, rng), found)
    return files


def _cases(rng: np.random.Generator) -> pl.DataFrame:
    count = TEST_CASES + TRAINING_CASES
    return pl.DataFrame(
        {
            "case": [f"synthetic_{index + 1:03}" for index in range(count)],
            "patient": [f"P{index + 1:03}" for index in range(count)],
            "centre": rng.choice(["North", "South", "West"], count, p=[0.5, 0.3, 0.2]),
            "age": rng.normal(62, 13, count).clip(21, 89).astype(int),
            "sex": rng.choice(["female", "male"], count, p=[0.4, 0.6]),
            "phase": rng.choice(["arterial", "portal venous"], count, p=[0.35, 0.65]),
            "tumour_size_mm": rng.lognormal(np.log(27), 0.45, count).clip(11, 56).astype(int),
            "split": ["test"] * TEST_CASES + ["train"] * TRAINING_CASES,
        }
    )


def _reports(cases: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    texts = [
        f"SYNTHETIC REPORT\nHISTORY: {case['age']}-year-old {case['sex']}.\n"
        f"TECHNIQUE: CT of the abdomen in the {case['phase']} phase.\n"
        f"FINDINGS: A {case['tumour_size_mm'] / 10:.1f} cm mass in the {rng.choice(['left', 'right'])} lobe of "
        "the liver. A 6 mm simple cyst in the left kidney. No pancreatic mass."
        for case in cases.iter_rows(named=True)
    ]
    return cases.select("case", text=pl.Series(texts))


def _classification(cases: pl.DataFrame, rng: np.random.Generator) -> dict[str, pl.DataFrame]:
    malignant = (rng.random(cases.height) < 0.5).astype(int)
    shared = 2.5 * (malignant - 0.5) + rng.normal(0, 0.8, cases.height)
    answers = [
        cases.select(
            pl.lit(team).alias("team"),
            "case",
            probability=pl.Series(1 / (1 + np.exp(-shared - rng.normal(0, 12 * error, cases.height)))).round(
                3
            ),
        )
        for team, error in TEAM_ERRORS.items()
    ]
    return {
        "truth.csv": cases.select("case", label=pl.Series(malignant)),
        "classification.csv": pl.concat(answers),
    }


def _nifti(liver: _Ellipsoid, tumour: _Ellipsoid | None) -> bytes:
    labels: NDArray[np.uint8] = liver.voxels().astype(np.uint8)
    if tumour:
        labels[tumour.voxels()] = 2
    image = nibabel.Nifti1Image(labels, np.diag([*_SPACING_MM, 1.0]))
    return gzip.compress(image.to_bytes(), compresslevel=1, mtime=0)
