"""NIfTI, NRRD and MHA files mean what their headers say."""

import gzip
from pathlib import Path

import nibabel
import numpy as np
import pytest
import SimpleITK

from evenhand import InputError, score
from evenhand.core.reading import Ambiguous
from evenhand.files.images import itk

CASES = Path(__file__).parent / "images"
BOTH = {"1": 1, "2": 1}
pytestmark = pytest.mark.usefixtures("in_process")


def labels():
    array = np.zeros((14, 12, 8), np.uint8)
    array[2:8, 3:9, 2:6], array[9:11, 4:7, 3:5] = 1, 2
    return array


def nrrd(path, array, *lines, origin=(0, 0, 0), space="left-posterior-superior"):
    """The array is (layer x) column x row x slice."""
    layers = array.ndim > 3
    header = [
        "NRRD0004", f"type: {'uchar' if array.itemsize == 1 else 'double'}", "endian: little", "encoding: gzip",
        f"dimension: {array.ndim}", f"space: {space}", f"sizes: {' '.join(map(str, array.shape))}",
        f"space directions: {'none ' * layers}(1,0,0) (0,1,0) (0,0,2)",
        f"kinds: {('list ' if array.itemsize == 1 else 'vector ') * layers}domain domain domain",
        f"space origin: ({','.join(map(str, origin))})", *lines,
    ]  # fmt: skip
    path.write_bytes("\n".join(header).encode() + b"\n\n" + gzip.compress(array.tobytes("F")))
    return path


def segments(*entries):
    return [
        f"Segment{index}_{key}:={value}"
        for index, entry in enumerate(entries)
        for key, value in zip(("Name", "LabelValue", "Layer"), entry, strict=False)
    ]


@pytest.mark.parametrize(
    ("case", "options", "expected"),
    [
        ("palette", {"task": "synthesis", "metrics": ["ssim"]}, 1),
        ("black-and-white", {"metrics": ["dice"]}, 0.8),
        ("black-and-white", {"metrics": ["dice"], "regions": {"fg": [1, 255]}}, 0.8),
        ("qform-sform", {"metrics": ["dice"]}, 1),
        ("gantry-tilt", {"metrics": ["dice"]}, 1),
        ("slicer-layers", {"metrics": ["dice"]}, 1),
        ("slicer-cropped", {"metrics": ["dice"]}, 1),
        ("nrrd-cm", {"metrics": ["hd"]}, 20),
        ("niftyreg", {"metrics": ["tre"]}, 0),
        ("landmarks-2d", {}, 5),
    ],
)
def test_synthetic_cases_that_were_misread(case, options, expected):
    result = score(CASES / case / "ref", CASES / case / "pred", **options)
    assert result.problems.is_empty()
    assert result.scores["value"].to_list() == pytest.approx([expected] * result.scores.height, abs=1e-6)
    assert set(result.scores["case"]) == {"c1"}
    assert not any("c1" in str(line) for line in result._provenance.reading)


def test_matrices_that_disagree_are_named_and_asked_about_only_where_it_matters(place, dice):
    image, mirrored = nibabel.Nifti1Image(labels(), np.eye(4)), np.diag([-1.0, 1, 1, 1])
    mirrored[0, 3] = 13
    image.set_qform(mirrored, 1)
    nibabel.save(image, place("ref", "a.nii"))
    SimpleITK.WriteImage(SimpleITK.ReadImage(place("ref", "a.nii")), place("itk", "a.mha"))
    found = dice()
    assert found.by_team == {"itk": BOTH}
    assert found.lines["references", "matrix"].decisive
    assert any("disagree" in note for note in found.result.notes)
    turned = nibabel.Nifti1Image(labels(), np.eye(4)).as_reoriented([[1, 1], [0, 1], [2, 1]])
    nibabel.save(turned, place("turned", "a.nii"))
    with pytest.raises(Ambiguous, match="qform"):
        dice()
    assert dice(read_as={"matrix": "sform"}).by_team["turned"] == BOTH
    assert dice(read_as={"matrix": "qform"}).by_team["turned"]["2"] == 0


def test_a_tilted_gantry_fits_its_copy_with_right_angles(place, dice, save):
    sheared = np.array([[0.8, 0, 0, 5], [0, 0.8, 0.9, -7], [0, 0, 3, 1], [0, 0, 0, 1]])
    save(place("ref", "a.nii"), labels(), affine=sheared)
    save(place("upright", "a.nii"), labels(), affine=nibabel.load(place("ref", "a.nii")).get_qform())
    save(place("other", "a.nii"), labels(), affine=sheared * np.where(sheared == 0.9, -1, 1))
    assert dice().by_team == {"upright": BOTH, "other": "orientation"}


@pytest.mark.parametrize(
    ("unit", "mm"), [("cm", 10), ("microns", 1e-3), ("µm", 1e-3), ("meters", 1e3), ("mm", 1)]
)
def test_units_of_nrrd(place, dice, save, unit, mm):
    reference = nrrd(place("ref", "a.nrrd"), labels(), f'space units: "{unit}" "{unit}" "{unit}"')
    shifted = np.roll(labels(), 1, axis=2)
    save(place("mm", "a.nii"), shifted, affine=np.diag([-mm, -mm, 2 * mm, 1]))
    SimpleITK.WriteImage(SimpleITK.ReadImage(reference), place("copy", "a.mha"))
    found = dice(metrics=["hd"]).by_team
    assert found == {"mm": {"1": 2 * mm, "2": 2 * mm}, "copy": {"1": 0, "2": 0}}


def test_a_unit_can_be_given_and_may_differ_by_axis(place, dice):
    nrrd(place("ref", "a.nrrd"), labels())
    nrrd(place("shifted", "a.nrrd"), np.roll(labels(), 1, axis=2))
    nrrd(place("odd", "a.nrrd"), labels(), 'space units: "ell" "ell" "ell"')
    nrrd(place("mixed", "a.nrrd"), labels(), 'space units: "mm" "mm" "cm"')
    found = dice()
    assert found.by_team["odd"] == BOTH and found.lines["odd", "unit"].decisive
    assert "1 × 1 × 20 mm" in found.result.problems.filter(team="mixed")["detail"][0]
    assert dice(metrics=["hd"], read_as={"unit": "cm"}).by_team["shifted"]["1"] == 20
    with pytest.raises(InputError, match='Did you mean "matrix"'):
        dice(read_as={"matrics": "qform"})


def test_one_time_point_and_long_headers(place, dice):
    volume = SimpleITK.ReadImage(nrrd(place("ref", "a.nrrd"), labels()))
    for suffix in ("nrrd", "mha", "nii"):
        SimpleITK.WriteImage(SimpleITK.JoinSeries([volume]), place(suffix, f"a.{suffix}"))
    SimpleITK.WriteImage(SimpleITK.JoinSeries([volume, volume]), place("two", "a.nrrd"))
    nrrd(
        place("long", "a.nrrd"),
        labels(),
        *(f"key{n}:={'x' * 900}" for n in range(200)),
        "one:=" + "y" * 10**5,
    )
    assert dice().by_team == dict.fromkeys(("nrrd", "mha", "nii", "long"), BOTH) | {"two": "shape"}


def test_no_header_leads_to_another_file(place, dice, tmp_path, monkeypatch):
    nrrd(place("ref", "a.nrrd"), labels())
    (raw := tmp_path / "voxels.raw").write_bytes(gzip.compress(labels().tobytes("F")))
    padding = [f"key{n}:={'x' * 900}" for n in range(100)]
    for team, line in enumerate((f"data file: {raw}", f"DataFile: {raw}", f"# comment\rdatafile: {raw}")):
        nrrd(place(str(team), "a.nrrd"), labels(), *padding, line)
    place("3", "a.mha").write_text(
        "ObjectType = Image\nComment = ElementDataFile = LOCAL\nNDims = 3\nDimSize = 14 12 8\n"
        f"ElementSpacing = 1 1 2\nElementType = MET_UCHAR\nCompressedData = True\nElementDataFile = {raw}\n"
    )
    assert dice().by_team == dict.fromkeys("0123", "unreadable")
    monkeypatch.setattr(itk, "MAX_HEADER_BYTES", 1000)
    assert dice().by_team["0"] == "too large"


def test_slicer_segments_go_by_name_where_both_sides_have_names(place, dice):
    swapped = np.choose(labels(), [0, 2, 1]).astype(np.uint8)
    nrrd(place("ref", "a.seg.nrrd"), labels(), *segments(("Liver", 1, 0), ("Tumör", 2, 0)))
    nrrd(place("ref", "b.seg.nrrd"), swapped, *segments(("tumör", 1, 0), ("liver", 2, 0)))
    nrrd(place("ref", "b.nrrd"), labels() * 50)  # the scan
    for case in "ab":
        nrrd(place("plain", f"{case}.nrrd"), labels())
    found = dice()
    assert found.by_team == {"plain": {"1": 0.5, "2": 0.5}}
    assert "number their segments differently" in found.part.warnings[0]
    found = dice(regions={"liver": [1, 2], "tumör": 2})
    assert found.by_team == {"plain": {"liver": 1, "tumör": 1}} and not found.part.warnings
    for case in "ab":
        nrrd(place("named", f"{case}.seg.nrrd"), labels() * 3, *segments(("TUMÖR", 6, 0), ("liver", 3, 0)))
    assert dice().by_team == {"named": {"Liver": 1, "Tumör": 1}, "plain": {"Liver": 0.5, "Tumör": 0.5}}
    found = dice(regions={"first": 1})
    assert found.by_team["named"] == {"first": 1} and found.part.warnings
    assert dice(read_as={"segments": "numbers"}).by_team["named"] == "unknown labels"


def test_slicer_layers_overlap(place, dice, save):
    organ, lump = (labels() > 0).view(np.uint8), (labels() == 2).view(np.uint8)
    nrrd(place("ref", "a.seg.nrrd"), np.stack([organ, lump]), *segments(("organ", 1, 0), ("lump", 1, 1)))
    nrrd(
        place("old", "a.seg.nrrd"),
        np.stack([lump, *[0 * lump] * 4, organ]),
        *segments(["lump"], *"wxyz", ["organ"]),
    )
    for name, mask in (("organ", organ), ("lump", lump)):
        save(place("files", f"a/{name}.nii"), mask, (-1, -1, 2))
    nrrd(place("one-hot", "a.nrrd"), np.stack([1 - organ, organ]))
    right = {"organ": 1, "lump": 1}
    assert dice().by_team == {"old": right, "files": right, "one-hot": "probabilities"}


@pytest.mark.parametrize("reference", ["whole", "cropped"])
def test_cropping_changes_no_score(place, tmp_path, reference):
    def write(side, array, how):
        low = np.argwhere(array).min(axis=0) * (how == "cropped")
        high = np.argwhere(array).max(axis=0) + 1 if how == "cropped" else array.shape
        box, mark = tuple(map(slice, low, high)), ["Segmentation_MasterRepresentation:=Binary labelmap"]
        nrrd(place(side, "a.nrrd"), array[box], *mark * (how == "cropped"), origin=low * [1, 1, 2])

    guess, metrics = np.roll(labels(), (2, -1, 1), (0, 1, 2)), ["dice", "hd95", "nsd", "lesion_dice"]
    write("ref", labels(), "whole")
    write("whole", guess, "whole")
    expected = score(tmp_path / "ref", tmp_path / "teams", metrics=metrics).scores["value"].to_list()
    write("ref", labels(), reference)
    write("cropped", guess, "cropped")
    flipped = SimpleITK.DICOMOrient(SimpleITK.ReadImage(place("whole", "a.nrrd")), "SRA")
    SimpleITK.WriteImage(flipped, place("turned", "a.nii"))
    nrrd(place("x-between", "a.nrrd"), guess[1:], *segments(("", 1, 0)), origin=(1.5, 0, 0))
    result = score(tmp_path / "ref", tmp_path / "teams", metrics=metrics)
    assert result.scores["value"].to_list() == expected * 3 + [None] * len(expected)
    assert result.problems["problem"].to_list() == ["position"]


def test_slicer_saves_empty_segments_as_one_voxel(place, dice):
    nothing = np.zeros((1, 1, 1), np.uint8)
    nrrd(place("ref", "a.seg.nrrd"), labels(), *segments(("liver", 1, 0), ("tumour", 2, 0)))
    nrrd(place("ref", "b.seg.nrrd"), nothing, *segments(("liver", 1, 0)), origin=(0.3, 0, 0))
    for case in "ab":
        nrrd(place("eager", f"{case}.nrrd"), labels())
        nrrd(place("silent", f"{case}.seg.nrrd"), nothing, *segments(("liver", 1, 0)))
    halves = {"liver": 0.5, "tumour": 0.5}
    assert dice().by_team == {"eager": halves, "silent": halves}


def test_fields_that_are_not_displacements_are_refused_and_nrrd_follows_its_space(place, tmp_path):
    place("ref", "a.csv").write_text("fixed_x,fixed_y,fixed_z,moving_x,moving_y,moving_z\n2,2,2,3,4,5\n")
    steps = np.ones((6, 6, 6, 1, 3)) * [1, 2, 3]
    spline = nibabel.Nifti1Image(steps, np.eye(4))
    spline.header.set_intent("vector", name="NREG_TRANS")
    spline.header["intent_p1"] = 2
    nibabel.save(spline, place("spline", "a.nii"))
    nrrd(place("ras", "a.nrrd"), np.moveaxis(steps[..., 0, :], -1, 0), space="right-anterior-superior")
    result = score(tmp_path / "ref", tmp_path / "teams", metrics=["tre"])
    assert result.scores.select("team", "value").rows() == [("ras", pytest.approx(0)), ("spline", None)]


@pytest.mark.parametrize(
    "table", ["x,y,z,t,label,comment\n3,4,0,0,0,\n13,14,0,0,0,\n", "x,y,z\n3,4,\n13,14,\n"]
)
def test_points_in_a_plane_with_columns_that_say_nothing(place, tmp_path, table):
    place("ref", "a.csv").write_text("name,x,y\nfirst,0,0\nsecond,10,10\n")
    place("team", "a.csv").write_text(table)
    assert score(tmp_path / "ref", tmp_path / "teams", task="registration").scores["value"].to_list() == [5]
