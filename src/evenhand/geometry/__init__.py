"""Masks as runs of voxels, their surfaces, and the distances between them."""
