"""The area of the marching-cubes surface inside a cube of 2 x 2 x 2 voxels, for each of its 256 patterns.

Bit 4z + 2y + x of a pattern says whether that voxel is in the mask. The surface cuts each edge between a voxel
inside and one outside at its middle.
"""

import math
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TypeAlias

import numpy as np

from evenhand.core.arrays import Floats

Edge: TypeAlias = tuple[int, int]  # the corner that is cut off, and its neighbour that is not
Vector: TypeAlias = tuple[float, float, float]

_AXES = (4, 2, 1)


@lru_cache(maxsize=16)
def element_areas(spacing: tuple[float, ...]) -> Floats:
    """In 2D these are the contour's lengths, and both halves of a pattern are alike."""
    if len(spacing) == 2:
        return np.tile(_contour_lengths(*spacing), 16)
    z, y, x = spacing
    areas: Floats = np.linalg.norm(_normals() * (y * x, z * x, z * y), axis=2).sum(axis=1)
    return areas


def _contour_lengths(height: float, width: float) -> Floats:
    corner = 0.5 * math.sqrt(height**2 + width**2)
    lengths = np.full(16, corner)
    lengths[[0b0000, 0b1111]] = 0
    lengths[[0b0011, 0b1100]] = width
    lengths[[0b0101, 0b1010]] = height
    lengths[[0b0110, 0b1001]] = 2 * corner
    return lengths


@cache
def _normals() -> Floats:
    """Pattern x triangle x axis: each triangle's normal, as long as its area in a unit cube."""
    normals = np.zeros((256, 4, 3))
    for pattern in range(1, 128):
        # Where a face is ambiguous, the corners that are fewer in the cube are cut off separately.
        fewer = pattern if pattern.bit_count() <= 4 else 255 - pattern
        triangles = [
            normal
            for outline in _outlines({corner for corner in range(8) if fewer >> corner & 1})
            for normal in max(_triangulations([_middle(edge) for edge in outline]), key=_area)
        ]
        normals[[pattern, 255 - pattern], : len(triangles)] = triangles
    return normals


def _outlines(inside: set[int]) -> Iterator[list[Edge]]:
    """The closed paths along which the surface meets the cube's faces."""
    unvisited = {
        (corner, corner ^ axis) for corner in inside for axis in _AXES if corner ^ axis not in inside
    }
    while unvisited:
        edge, outline = min(unvisited), []
        across = next(axis for axis in _AXES if axis != edge[0] ^ edge[1])
        while edge in unvisited:
            unvisited.remove(edge)
            outline.append(edge)
            near, far = edge
            normal = 7 ^ near ^ far ^ across
            if near ^ across not in inside:
                edge = near, near ^ across
            elif far ^ across not in inside:
                edge = near ^ across, far ^ across
            else:
                edge = far ^ across, far
            across = normal
        yield outline


def _middle(edge: Edge) -> Vector:
    z, y, x = (sum(bool(corner & axis) for corner in edge) / 2 for axis in _AXES)
    return z, y, x


def _triangulations(points: list[Vector]) -> Iterator[list[Vector]]:
    if len(points) < 3:
        yield []
    for apex in range(1, len(points) - 1):
        u, v = ([b - a for a, b in zip(points[0], points[at], strict=True)] for at in (apex, -1))
        z, y, x = ((u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2]) / 2 for i in range(3))
        for before in _triangulations(points[: apex + 1]):
            for after in _triangulations(points[apex:]):
                yield [(z, y, x), *before, *after]


def _area(normals: list[Vector]) -> float:
    return sum(math.hypot(*normal) for normal in normals)
