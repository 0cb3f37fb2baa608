"""Segmentations that highdicom writes, and structure sets, on a synthetic scan."""

import highdicom
import numpy as np
import pydicom
import pytest
import SimpleITK
from pydicom import uid
from pydicom.sr.codedict import codes
from skimage import measure

from evenhand.geometry.contours import filled

SHAPE, STEPS, ORIGIN = (9, 21, 19), (0.7, 0.9, 2.5), np.array([-11.3, 20.1, -40])
TURN = np.array([[np.cos(0.3), 0, np.sin(0.3)], [0, 1, 0], [-np.sin(0.3), 0, np.cos(0.3)]])
RIGHT = {"liver": 1, "tumour": 1}


def labels(shift=0):
    array = np.zeros(SHAPE, np.uint8)
    array[2:6, 3:15, 2 + shift : 12 + shift] = array[7, 4:6, 2 + shift : 12 + shift] = 1
    array[3:5, 6:10, 4 + shift : 9 + shift] = 2
    return array


def in_patient(column, row, plane):
    return ORIGIN + TURN @ (np.array([column, row, plane]) * STEPS)


def dataset(storage, **fields):
    made = pydicom.Dataset()
    made.file_meta = pydicom.dataset.FileMetaDataset()
    made.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    made.update({"SOPClassUID": storage, "SOPInstanceUID": uid.generate_uid(), **fields})
    return made


def item(**fields):
    made = pydicom.Dataset()
    made.update(fields)
    return made


@pytest.fixture(scope="module")
def scan():
    blank = (
        "PatientID",
        "PatientName",
        "PatientBirthDate",
        "PatientSex",
        "AccessionNumber",
        "StudyID",
        "StudyDate",
        "StudyTime",
    )
    shared = dict.fromkeys(blank, "") | {
        name: uid.generate_uid() for name in ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")
    }
    return [
        dataset(
            uid.CTImageStorage, Modality="CT", Rows=SHAPE[1], Columns=SHAPE[2], PixelSpacing=[STEPS[1], STEPS[0]],
            SliceThickness=3, ImageOrientationPatient=TURN.T[:2].ravel().round(6).tolist(),
            ImagePositionPatient=in_patient(0, 0, plane).round(3).tolist(), **shared,
        )
        for plane in range(SHAPE[0])
    ]  # fmt: skip


@pytest.fixture
def write(place, scan):
    def nifti(side, name, array, order="LPS"):
        image = SimpleITK.GetImageFromArray(array)
        image.SetSpacing(STEPS), image.SetOrigin(ORIGIN), image.SetDirection(TURN.ravel())
        SimpleITK.WriteImage(SimpleITK.DICOMOrient(image, order), place(side, name))

    def seg(side, name, masks, kind="BINARY", **options):
        descriptions = [
            highdicom.seg.SegmentDescription(number, label, codes.SCT.Tissue, codes.SCT.Tissue, "MANUAL")
            for number, label in enumerate(masks, 1)
        ]
        pixels = np.stack(list(masks.values()), axis=-1)
        highdicom.seg.Segmentation(
            scan,
            pixels,
            kind,
            descriptions,
            uid.generate_uid(),
            1,
            uid.generate_uid(),
            1,
            "maker",
            "model",
            "1",
            "1",
            **options,
        ).save_as(place(side, name))

    def contours(side, name, masks, lift=0, bare=False):
        def outlines(mask):
            return [
                item(
                    ContourGeometricType="CLOSED_PLANAR",
                    ContourData=np.round([in_patient(x, y, plane + lift) for y, x in outline[:-1]], 2)
                    .ravel()
                    .tolist(),
                )
                for plane in range(len(mask))
                for outline in measure.find_contours(mask[plane], 0.5)
            ]

        point = [item(ContourGeometricType="POINT", ContourData=[0, 0, 0])]
        drawn = {"isocentre": point} | {label: outlines(mask) for label, mask in masks.items()}
        made = dataset(
            uid.RTStructureSetStorage,
            StructureSetROISequence=[item(ROINumber=n, ROIName=label) for n, label in enumerate(drawn)],
            ROIContourSequence=[
                item(ReferencedROINumber=n, ContourSequence=one) for n, one in enumerate(drawn.values())
            ],
        )
        if bare:
            del made.file_meta
        made.save_as(place(side, name), enforce_file_format=not bare, implicit_vr=bare, little_endian=True)

    return type("Writers", (), {"nifti": nifti, "seg": seg, "contours": contours})


def named(array, order=("liver", "tumour")):
    return {name: array == ("liver", "tumour").index(name.lower()) + 1 for name in order}


@pytest.mark.parametrize("reference", ["nifti", "files", "seg", "contours", "contours with the scan"])
def test_each_format_against_each_other(write, place, dice, scan, reference):
    if reference == "nifti":
        write.nifti("ref", "a.nii.gz", labels(), "RAS")
    elif reference == "files":
        for name, mask in named(labels()).items():
            write.nifti("ref", f"a/{name}.nii.gz", mask.view(np.uint8), "SAL")
    elif reference == "seg":
        write.seg("ref", "a.dcm", named(labels()))
    else:
        write.contours("ref", "a/RS.1.2.dcm", named(labels()) | {"Body": np.pad(np.ones((7, 19, 17)), 1)})
    for index, image in enumerate(scan * ("scan" in reference)):
        image.save_as(place("ref", f"a/images/{index}.dcm"), enforce_file_format=True)
    guess = named(labels(1), ("Tumour", "LIVER"))
    write.nifti("nifti", "a.nii.gz", labels(1), "LAS")
    write.seg("binary", "a.dcm", guess)
    write.seg("every-frame", "a.dcm", guess, omit_empty_frames=False)
    write.seg("label-map", "a.dcm", guess, "LABELMAP", transfer_syntax_uid=uid.JPEGLSLossless)
    write.seg("fractional", "a/anything.dcm", guess, "FRACTIONAL", transfer_syntax_uid=uid.RLELossless)
    write.contours("contours", "a.dcm", {"Body": labels(1) > 0} | guess)
    write.contours("bare", "a.dcm", guess, bare=True)
    found = dice(regions={"liver": [1, 2] if reference != "files" else 1, "tumour": [2]})
    expected = {"liver": 0.9 if reference != "files" else round((450 - 48) / 460, 6), "tumour": 0.8}
    assert len(found.by_team) == 7
    assert found.by_team == dict.fromkeys(found.by_team, expected)
    assert found.result.cases["tumour_volume_ml"][0] == pytest.approx(40 * np.prod(STEPS) / 1000, rel=1e-3)
    assert found.lines["contours", 'segment "Body"'].read_as == "not used"


def test_names_are_the_regions_and_segments_may_overlap(write, dice):
    overlapping = {"liver": labels() > 0, "tumour": labels() == 2}
    write.seg("ref", "a.dcm", overlapping)
    write.seg("seg", "a.dcm", dict(reversed(overlapping.items())))
    write.contours("contours", "a.dcm", overlapping)
    write.seg("misspelt", "a.dcm", {"liver": labels() > 0, "tumor": labels() == 2})
    write.contours("other", "a.dcm", {"Leber": labels() > 0})
    write.contours("between", "a.dcm", overlapping, lift=0.5)
    write.seg("unsure", "a.dcm", {"liver": labels() / 4}, "FRACTIONAL")
    found = dice()
    assert found.by_team == {
        "seg": RIGHT, "contours": RIGHT, "misspelt": {"liver": 1, "tumour": 0}, "other": "unknown labels",
        "between": "position", "unsure": "probabilities",
    }  # fmt: skip
    assert found.lines["references", "regions that hold lesions"].read_as == "tumour"
    assert found.lines["misspelt", 'segment "tumor"'].decisive
    assert dice(regions={"tumour": ["tumour", "tumor"]}).by_team["misspelt"] == {"tumour": 1}


def test_a_lacking_segment_is_empty_and_a_lacking_structure_was_not_drawn(write, dice):
    for kind, expected in ((write.seg, 0.5), (write.contours, 1)):
        kind("ref", "a.dcm", named(labels()))
        kind("ref", "b.dcm", named(labels(), ["liver"]))
        for case in "ab":
            write.seg("eager", f"{case}.dcm", named(labels()))
        assert dice().by_team["eager"]["tumour"] == expected
    assert dice(read_as={"absent": "empty"}).by_team["eager"]["tumour"] == 0.5


def test_contours_on_both_sides_are_drawn_at_the_given_spacing(write, dice):
    write.contours("ref", "a.dcm", named(labels()))
    write.contours("shifted", "a.dcm", named(labels(1)))
    found = dice(spacing=[0.1, 0.1])
    assert found.by_team["shifted"]["tumour"] == pytest.approx(0.8, abs=0.02)
    assert found.lines["references", "voxels"].read_as.startswith("0.1 × 0.1 mm")


def test_fractions_are_confidences_in_detection(write, dice):
    write.nifti("ref", "a.nii", (labels() == 2).view(np.uint8))
    write.seg("team", "a.dcm", {"lesion": (labels() == 2) * 0.6}, "FRACTIONAL")
    assert dice(task="detection", metrics=["lesion_sensitivity"]).by_team == {"team": {"lesion": 1}}


def test_damaged_files_give_a_problem_or_a_score(write, place, dice, scan):
    write.nifti("ref", "a.nii", labels())
    rng = np.random.default_rng(0)
    for kind in (write.seg, write.contours):
        kind("whole", "a.dcm", named(labels()))
        whole = place("whole", "a.dcm").read_bytes()
        place(f"cut {kind.__name__}", "a.dcm").write_bytes(whole[:-40])
        for team in range(25):
            data = np.frombuffer(whole, np.uint8).copy()
            data[rng.integers(0, len(data), 6)] = rng.choice(list(b"\0\xff9-e"), 6)
            place(f"{kind.__name__} {team}", "a.dcm").write_bytes(data)
    found = dice().by_team
    assert found["whole"] == {"1": 1, "2": 1}
    assert found["cut seg"] == "truncated" and found["cut contours"] in ("truncated", "unreadable")


@pytest.mark.parametrize("seed", range(20))
def test_filling_matches_scikit_image(seed):
    rng = np.random.default_rng(seed)
    polygon = rng.integers(0, 60, (rng.integers(3, 12), 2)) / rng.choice([1, 2, 4])
    expected = measure.grid_points_in_poly((60, 60), polygon)
    assert (filled([np.insert(polygon, 0, 0, axis=1)], (1, 60, 60)).dense()[0] == expected).all()
