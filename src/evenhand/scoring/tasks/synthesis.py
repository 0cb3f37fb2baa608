"""Synthesised images against one real image."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from evenhand.core.problems import Problem
from evenhand.files.images import open_image
from evenhand.geometry.grids import realignment
from evenhand.metrics.similarity import WINDOW, similarity_scores
from evenhand.scoring.jobs import Facts, Outcome, Plan, only_file


class SynthesisJudge:
    def __init__(self, plan: Plan, files: Mapping[str, Path]) -> None:
        self._metrics = plan.metrics
        with open_image(only_file(files)) as image:
            self._grid, self._channels = image.grid, image.channels
            self._sides = [side for side in image.grid.shape if side > 1]
            if "ssim" in plan.metrics and min(self._sides, default=1) < WINDOW:
                raise Problem("shape", f"SSIM needs at least {WINDOW} voxels along each axis.")
            self._reference = np.moveaxis(image.array(), 0, -1).reshape(*self._sides or [1], -1)
        self.facts: Facts = {"notes": []}
        if self._reference.min() == self._reference.max():
            self.facts["notes"].append("the image is flat, so PSNR and SSIM do not apply")

    def score(self, files: Mapping[str, Path]) -> Outcome:
        with open_image(only_file(files)) as image:
            turn = realignment(image.grid, self._grid)
            if image.channels != self._channels:
                raise Problem(
                    "shape", f"It has {image.channels} channels; the reference has {self._channels}."
                )
            prediction = np.stack([turn.apply(channel) for channel in image.array()], axis=-1)
        scores = similarity_scores(self._reference, prediction.reshape(self._reference.shape), self._metrics)
        return {"scores": {"": scores}, "notes": list(turn.notes)}
