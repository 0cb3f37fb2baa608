"""CT-sized label maps for the scoring benchmark."""

import nibabel
import numpy as np
from scipy import ndimage

from benchmarks.harness import SHARED_DATA

SHAPE, SPACING = (300, 512, 512), (1.0, 0.78125, 0.78125)  # slices, rows, columns


def organs():
    """The 13 largest structures of a real abdominal label map, enlarged to the CT's grid with smooth outlines."""
    small = np.asarray(nibabel.load(SHARED_DATA / "masks/organs/references/example.nii.gz").dataobj).T
    largest = np.argsort(-np.bincount(small.ravel())[1:], kind="stable")[:13] + 1
    volume = np.zeros(SHAPE, np.uint8)
    for number, label in enumerate(largest, 1):
        weights = ndimage.gaussian_filter((small == label).astype(np.float32), 0.6)
        box = ndimage.find_objects((weights > 0.05).astype(np.uint8))[0]
        fine = weights[box]
        for axis, factor in enumerate((8, 4, 4)):
            fine = ndimage.uniform_filter1d(fine.repeat(factor, axis), factor, axis)
        corner = np.array([side.start for side in box]) * (8, 4, 4) + (30, 54, 12)
        volume[tuple(map(slice, corner, corner + fine.shape))][fine > 0.5] = number
    return volume


def tumour():
    """One lobulated tumour about 5 cm across."""
    volume = np.zeros(SHAPE, np.uint8)
    z, y, x = (axis * size for axis, size in zip(np.ogrid[-45:45, -55:55, -55:55], SPACING, strict=True))
    bumps = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(90, 110, 110)), 8)
    volume[100:190, 200:310, 150:260] = np.sqrt(z**2 + y**2 + x**2) < 25 + 3 * bumps / bumps.std()
    return volume


def predicted(reference, quality, seed):
    """Warp the labels smoothly: by about 1 voxel if "good"; by about 6, with stray islands, if "poor"."""
    rng = np.random.default_rng(seed)
    size = {"good": 1.0, "poor": 6.0}[quality]
    volume = reference
    for axis in range(3):
        # Each line along the axis slides by an amount that varies smoothly across the other two.
        lines = np.moveaxis(volume, axis, -1)
        field = ndimage.gaussian_filter(rng.normal(size=lines.shape[:2]), 12)
        shifts, moved = np.rint(size * field / field.std()).astype(int), np.empty_like(lines)
        for shift in np.unique(shifts):
            moved[shifts == shift] = np.roll(lines[shifts == shift], shift, axis=-1)
        volume = np.moveaxis(moved, -1, axis)
    volume = np.ascontiguousarray(volume)
    if quality == "poor":
        ball = sum(axis**2 for axis in np.ogrid[-8:9, -8:9, -8:9]) <= 64
        for label, box in enumerate(ndimage.find_objects(reference), 1):
            for _ in range(2):
                corner = [
                    rng.integers(max(s.start - 60, 0), min(s.stop + 60, n - 17))
                    for s, n in zip(box, SHAPE, strict=True)
                ]
                volume[tuple(slice(at, at + 17) for at in corner)][ball] = label
    return volume
