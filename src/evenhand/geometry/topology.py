"""Betti numbers. Voxels join through faces, edges and corners, and the background through faces."""

from evenhand.geometry.components import find_components
from evenhand.geometry.masks import Mask, encode, window


def betti_number(mask: Mask, dimension: int) -> int:
    rank = len(mask.shape)
    if not mask.size or dimension >= rank:
        return 0
    pieces = len(find_components(mask, rank).sizes)
    if not dimension:
        return pieces
    voxels = window(mask).cut(mask)
    enclosed = len(find_components(encode(~voxels).mask, 1).sizes) - 1
    if dimension == rank - 1:
        return enclosed
    from skimage.measure import euler_number

    return pieces + enclosed - int(euler_number(voxels, connectivity=rank))
