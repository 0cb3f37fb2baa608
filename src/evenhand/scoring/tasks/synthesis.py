"""Synthesised images against one real image."""

import math

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.problems import Problem
from evenhand.files.images.image import Image, Inference
from evenhand.files.images.pictures import EITHER_PIXELS
from evenhand.metrics.per_case import case_scores
from evenhand.metrics.similarity import ImagePair
from evenhand.scoring.jobs import Recipe, ReferenceRecord, TaskKind, TeamRecord, only_file
from evenhand.scoring.read.case_images import Record, evaluation_mask, infer, opened, opened_on, spacing_of
from evenhand.scoring.read.companions import without_companions
from evenhand.scoring.read.submissions import Files


class ReferenceImage:
    def __init__(self, recipe: Recipe, files: Files) -> None:
        self._recipe = recipe
        self.record: ReferenceRecord = {"notes": []}
        with opened(only_file(without_companions(files)), recipe, self.record) as image:
            image = _shown(image, self.record)
            self._grid, self._channels, self._white = image.grid, image.channels, image.white
            sides = [side for side in image.grid.shape if side > 1]
            self._voxels = np.moveaxis(image.array(), 0, -1).reshape(*sides or [1], -1)
        self.record["notes"] += image.notes
        spacing = spacing_of(self._grid, recipe, self.record)
        self._spacing = tuple(step for step, side in zip(spacing, self._grid.shape, strict=False) if side > 1)
        mask = evaluation_mask(files, self._grid, recipe)
        self._mask = None if mask is None else mask.reshape(self._voxels.shape[:-1])
        given = recipe.data_range
        read_as, why = (
            ("{:g} to {:g}".format(*given), "you said so")
            if given
            else ("each image's own", "none was given")
        )
        infer(self.record, Inference("data range", read_as, why, "--data-range LOW,HIGH"))
        if self._voxels.min() == self._voxels.max() and not given:
            self.record["notes"].append("the image is flat, so PSNR and SSIM do not apply")

    def score(self, files: Files) -> TeamRecord:
        record = TeamRecord()
        with opened_on(self._grid, only_file(files), self._recipe, record) as (image, moves):
            image = _shown(image, record)
            if image.channels != self._channels:
                raise Problem(
                    "shape", f"It has {image.channels} channels; the reference has {self._channels}."
                )
            prediction = np.stack([moves.apply(channel) for channel in image.array()], axis=-1)
        prediction = self._in_our_depth(prediction.reshape(self._voxels.shape), image.white, record)
        record["identical"] = np.array_equal(prediction, self._voxels)
        pair = ImagePair(self._voxels, prediction, self._spacing, self._mask, self._recipe.data_range)
        record["scores"] = {"": case_scores(pair, self._recipe.metrics)}
        return record

    def _in_our_depth(self, prediction: Array, white: int, record: TeamRecord) -> Array:
        """A deeper picture may show the same greys with larger numbers, or just store the same numbers."""
        if not (white and self._white) or white == self._white:
            return prediction
        chosen, factor = self._recipe.read_as.get("pixels"), self._white / white
        brightest = [max(float(image.max()), 1) for image in (self._voxels, prediction)]
        gap = math.log(brightest[0] / brightest[1])
        scales = chosen == "shown" if chosen else abs(gap - math.log(factor)) < abs(gap)
        why = "you said so" if chosen else "the depths differ, and this brings the brightest values closer"
        read_as = "scaled to the reference's white" if scales else "as stored"
        infer(record, Inference("values", read_as, why, EITHER_PIXELS, True))
        return prediction * np.float64(self._white) / white if scales else prediction


def _shown(image: Image, record: Record) -> Image:
    if image.palette is not None:
        infer(record, Inference("values", "the greys or colours shown", "it has a palette", EITHER_PIXELS))
    return image.shown()


SYNTHESIS = TaskKind(
    "synthesis",
    ImagePair.holds,
    lambda *_: ["psnr", "ssim", "mse"],
    ReferenceImage,
    options=("evaluation_masks", "data_range"),
)
