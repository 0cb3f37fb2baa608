"""Synthesised images against one real image."""

import numpy as np

from evenhand.core.problems import Problem
from evenhand.files.images import open_image
from evenhand.geometry.grids import realignment
from evenhand.metrics.per_case import case_scores
from evenhand.metrics.similarity import ImagePair
from evenhand.scoring.jobs import Recipe, ReferenceRecord, TaskKind, TeamRecord, only_file
from evenhand.scoring.read.submissions import Files


class ReferenceImage:
    def __init__(self, recipe: Recipe, files: Files) -> None:
        self._metrics = recipe.metrics
        with open_image(only_file(files)) as image:
            self._grid, self._channels = image.grid, image.channels
            sides = [side for side in image.grid.shape if side > 1]
            self._voxels = np.moveaxis(image.array(), 0, -1).reshape(*sides or [1], -1)
        spacing = self._grid.spacing or recipe.spacing or (1.0,) * len(self._grid.shape)
        self._spacing = tuple(step for step, side in zip(spacing, self._grid.shape, strict=False) if side > 1)
        self.record: ReferenceRecord = {"notes": []}
        if self._voxels.min() == self._voxels.max():
            self.record["notes"].append("the image is flat, so PSNR and SSIM do not apply")

    def score(self, files: Files) -> TeamRecord:
        with open_image(only_file(files)) as image:
            moves = realignment(image.grid, self._grid)
            if image.channels != self._channels:
                raise Problem(
                    "shape", f"It has {image.channels} channels; the reference has {self._channels}."
                )
            prediction = np.stack([moves.apply(channel) for channel in image.array()], axis=-1)
        pair = ImagePair(self._voxels, prediction.reshape(self._voxels.shape), self._spacing)
        return {"scores": {"": case_scores(pair, self._metrics)}, "notes": list(moves.notes)}


SYNTHESIS = TaskKind("synthesis", ImagePair.holds, lambda *_: ["psnr", "ssim", "mse"], ReferenceImage)
