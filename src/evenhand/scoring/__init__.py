"""Masks, images and landmarks to scores."""
