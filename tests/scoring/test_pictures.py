"""Every encoding of one picture gives the same scores."""

import imagecodecs
import numpy as np
import pytest
import SimpleITK
import tifffile
from PIL import Image

from evenhand import score

COLOURS = np.array([[0, 0, 0], [200, 0, 0], [0, 90, 30]], np.uint8)


def labels(shift=0):
    array = np.zeros((64, 96), np.uint8)
    array[10:30, 10 + shift : 50 + shift], array[40:50, 20 + shift : 60 + shift] = 1, 2
    return array


def indexed(array, colours):
    picture = Image.fromarray(array, "P")
    picture.putpalette(np.ravel(colours).tolist())
    return picture


TWO_TONE = {
    "bit.png": lambda path, on: Image.fromarray(on).save(path),
    "one.png": lambda path, on: Image.fromarray(on.view(np.uint8)).save(path),
    "grey.png": lambda path, on: Image.fromarray(on).convert("L").save(path),
    "deep.png": lambda path, on: Image.fromarray(on * np.uint16(65535)).save(path),
    "rgb.png": lambda path, on: Image.fromarray(on).convert("RGB").save(path),
    "deep-rgb.png": lambda path, on: path.write_bytes(
        imagecodecs.png_encode(np.dstack([on * np.uint16(65535)] * 3))
    ),
    "adaptive.png": lambda path, on: Image.fromarray(on).convert("RGB").quantize(2).save(path),
    "reversed.png": lambda path, on: indexed((~on).view(np.uint8), [[255] * 3, [0] * 3]).save(path),
    "reversed.tif": lambda path, on: indexed((~on).view(np.uint8), [[255] * 3, [0] * 3]).save(path),
    "fax.tif": lambda path, on: Image.fromarray(on).save(path, compression="group4"),
    "booleans.tif": lambda path, on: tifffile.imwrite(path, on),
    "white-bit.tif": lambda path, on: tifffile.imwrite(path, ~on, photometric="miniswhite"),
    "white-grey.tif": lambda path, on: tifffile.imwrite(path, ~on * np.uint8(255), photometric="miniswhite"),
    "itk.png": lambda path, on: SimpleITK.WriteImage(SimpleITK.GetImageFromArray(on.view(np.uint8)), path),
}


@pytest.mark.parametrize("reference", TWO_TONE)
def test_every_encoding_of_a_two_tone_mask_against_every_other(place, dice, reference):
    for side, name, shift in [("ref", reference, 0), *((name, name, 8) for name in TWO_TONE)]:
        TWO_TONE[name](place(side, "a" + name[-4:]), labels(shift) > 0)
    found = dice().by_team
    assert {team: list(scores.values()) for team, scores in found.items()} == {
        name: [0.8] for name in TWO_TONE
    }


def test_white_is_not_taken_for_one_of_several_classes(place, dice):
    for case, label in (("a", 1), ("b", 2)):
        Image.fromarray((labels() > 0) * np.uint8(label)).save(place("ref", f"{case}.png"))
        Image.fromarray((labels() > 0) * np.uint8(255)).save(place("white", f"{case}.png"))
        Image.fromarray(labels() > 0).save(place("first", f"{case}.png"))
    assert dice().by_team == {"white": "unknown labels", "first": {"1": 0.5, "2": 0.5}}


@pytest.mark.parametrize(("reference", "regions"), [("palette", ["1", "2"]), ("rgb", ["#c80000", "#005a1e"])])
def test_colours_are_matched_whatever_their_index(place, dice, reference, regions):
    order = np.array([2, 0, 1], np.uint8)
    pictures = {
        "palette": lambda array: indexed(array, COLOURS),
        "rgb": lambda array: Image.fromarray(COLOURS[array]),
        "shuffled": lambda array: indexed(order[array], COLOURS[np.argsort(order)]),
        "swapped": lambda array: indexed(np.choose(array, [0, 2, 1]).astype(np.uint8), COLOURS[[0, 2, 1]]),
    }
    pictures[reference](labels()).save(place("ref", "a.png"))
    for team, picture in pictures.items():
        picture(labels(8)).save(place(team, "a.png"))
    assert dice().by_team == {team: dict.fromkeys(regions, 0.8) for team in pictures}
    if reference == "palette":
        assert dice(read_as={"pixels": "stored"}).by_team["swapped"] == {"1": 0, "2": 0}


def test_a_grey_palette_is_read_as_the_references_are(place, dice):
    Image.fromarray(labels() * 2).save(place("ref", "a.png"))
    indexed(labels(8), [[0] * 3, [2] * 3, [4] * 3]).save(place("optimised", "a.png"))
    indexed(labels(8) * 2, [[shade] * 3 for shade in (0, 60, 120, 180, 240)]).save(
        place("for-display", "a.png")
    )
    assert dice().by_team == {team: {"2": 0.8, "4": 0.8} for team in ("optimised", "for-display")}


def test_synthesis_compares_what_is_shown(place, tmp_path, in_process):
    grey = np.random.default_rng(0).integers(0, 256, (16, 16), np.uint8)
    Image.fromarray(grey).save(place("ref", "a.png"))
    Image.fromarray(grey).convert("RGB").quantize(256).save(place("palette", "a.png"))
    Image.fromarray(grey * np.uint16(257)).save(place("deep", "a.png"))
    Image.fromarray(grey.astype(np.uint16)).save(place("same-numbers", "a.png"))
    tifffile.imwrite(place("inverted", "a.tif"), 255 - grey, photometric="miniswhite", compression="lzw")
    assert score(tmp_path / "ref", tmp_path / "teams", metrics=["mse"]).scores["value"].to_list() == [0] * 4


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "zstd", "packbits", "jpeg2000"])
def test_only_the_full_size_of_a_pyramid_is_read(place, dice, compression):
    Image.fromarray(labels()).save(place("ref", "a.png"))
    for team, subifds in (("pages", None), ("nested", 2)):
        with tifffile.TiffWriter(place(team, "a.tif")) as tiff:
            options = {"tile": (32, 32), "compression": compression, "metadata": None}
            tiff.write(labels(8), subifds=subifds, **options)
            for step in (2, 4):
                tiff.write(labels(8)[::step, ::step], subfiletype=1, **options)
    found = dice()
    assert found.by_team == {team: {"1": 0.8, "2": 0.8} for team in ("pages", "nested")}
    assert found.lines["pages", "smaller images"].read_as == "not used"


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_of_tiff_is_pillows(place, dice, orientation):
    tifffile.imwrite(path := place("tagged", "a.tif"), labels(), extratags=[(274, "H", 1, orientation)])
    with path.open("rb") as file:
        Image.open(file).copy().save(place("ref", "a.png"))
    assert dice().by_team == {"tagged": {"1": 1, "2": 1}}


@pytest.mark.parametrize(
    ("options", "mm"),
    [
        ({"resolution": (20, 10), "resolutionunit": "centimeter"}, 0.5),
        ({"resolution": (127, 127), "resolutionunit": "inch"}, 0.2),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, 1),
        ({"resolution": (4, 4), "imagej": True, "metadata": {"unit": "micron"}}, 0.00025),
        ({"ome": True, "metadata": {"PhysicalSizeX": 500, "PhysicalSizeY": 250}}, 0.5),
        ({}, 1),
    ],
)
def test_units_of_tiff(place, dice, options, mm):
    tifffile.imwrite(place("ref", "a.tif"), labels(), **options)
    Image.fromarray(labels(8)).save(place("pillow", "a.tif"), dpi=(96, 96))
    assert dice(metrics=["hd"]).by_team["pillow"]["1"] == 8 * mm
    assert dice(metrics=["hd"], spacing=[3, 1]).by_team["pillow"]["1"] == 24


def test_simpleitk_keeps_its_spacing_in_a_tiff(place, dice):
    for side, shift in (("ref", 0), ("itk", 8)):
        image = SimpleITK.GetImageFromArray(labels(shift))
        image.SetSpacing((0.25, 0.5) if side == "ref" else (1, 1))
        SimpleITK.WriteImage(image, place(side, "a.tif"))
    assert dice(metrics=["hd"]).by_team["itk"]["1"] == pytest.approx(2)
