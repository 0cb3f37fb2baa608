"""Bad submissions, file formats and folder layouts, through the verb."""

import gzip
import itertools
import math

import nibabel
import numpy as np
import pytest
import SimpleITK
import tifffile
from PIL import Image

from evenhand import InputError, rank, score, subgroups

SPACING = (0.8, 1.0, 2.5)
pytestmark = pytest.mark.usefixtures("in_process")


def labels(shift=0):
    array = np.zeros((20, 16, 12), np.uint8)
    array[2 + shift : 12 + shift, 3:11, 2:9] = 1
    array[4 + shift : 7 + shift, 4:7, 3:6] = 2
    return array


def values(result, team):
    return [row[-1] for row in result.scores.rows() if row[0] == team]


@pytest.fixture
def root(tmp_path, save):
    save(tmp_path / "ref/a.nii.gz", labels(), SPACING)
    save(tmp_path / "teams/good/a.nii.gz", labels(1), SPACING)
    return tmp_path


def scored(root, **options):
    return score(root / "ref", root / "teams", **options)


def test_each_bad_file_is_named_and_counts_as_missing(root, save):
    def path(team):
        (root / "teams" / team).mkdir(exist_ok=True)
        return root / "teams" / team / "a.nii.gz"

    whole = path("good").read_bytes()
    huge = bytearray(gzip.decompress(whole))
    huge[42:48] = np.array([32000] * 3, "<i2").tobytes()
    moved, turned = np.diag([*SPACING, 1]), np.diag([-0.8, 1, 2.5, 1])
    moved[0, 3] = 4
    path("missing")
    path("truncated").write_bytes(whole[:-30])
    path("truncated 2").write_bytes(gzip.compress(gzip.decompress(whole)[:-1]))
    path("truncated 3").touch()
    path("unreadable").write_bytes(b"not an image")
    path("unreadable 2").write_bytes(whole[:-8] + bytes(8))
    path("unreadable 3").symlink_to(root / "nowhere")
    path("unreadable 4").with_name("a.mha").write_text(f"NDims = 3\nElementDataFile = {root}/ref/a.nii.gz\n")
    path("too large").write_bytes(gzip.compress(huge))
    save(path("shape"), labels()[1:], SPACING)
    save(path("spacing"), labels())
    path("spacing 2").write_bytes(
        gzip.compress(gzip.decompress(whole).replace(np.float32(2.5).tobytes(), np.float32(3).tobytes(), 1))
    )
    save(path("orientation"), labels(), affine=turned)
    save(path("position"), labels(), affine=moved)
    save(path("unknown labels"), labels() * 2, SPACING)
    save(path("probabilities"), labels() / 2.5, SPACING)
    save(path("probabilities 2"), np.stack([labels()] * 3, axis=-1), SPACING)
    save(path("invalid values"), np.where(labels(), np.nan, 0), SPACING)
    save(path("duplicate"), labels(), SPACING)
    save(path("duplicate").with_suffix(""), labels(), SPACING)
    result = scored(root)
    bad = sorted({folder.name for folder in (root / "teams").iterdir()} - {"good"})
    assert result.problems.select("team", "problem").rows() == [(team, team.rstrip(" 234")) for team in bad]
    assert all(values(result, team) == [None] * 6 for team in bad)
    assert None not in values(result, "good")
    assert rank(result.scores).leaderboard["team"][0] == "good"


def test_damaged_headers_give_a_problem_or_a_score_and_never_an_error(root):
    whole, rng = gzip.decompress((root / "teams/good/a.nii.gz").read_bytes()), np.random.default_rng(0)
    for team in range(300):
        data = bytearray(whole)
        for place in rng.integers(0, 352, 4):
            data[place] = rng.choice([0, 127, 255, rng.integers(256)])
        (root / f"teams/{team}").mkdir()
        (root / f"teams/{team}/a.nii").write_bytes(data)
    assert 0 < scored(root).problems.height < 300


def test_every_axis_order_and_storage_type_gives_the_same_scores(root):
    image = nibabel.load(root / "teams/good/a.nii.gz")
    orders = itertools.product(itertools.permutations(range(3)), itertools.product((1, -1), repeat=3))
    images = [image.as_reoriented(np.column_stack(order)) for order in orders]
    images += [nibabel.Nifti1Image(labels(1).astype(kind), image.affine) for kind in ("i2", "u4", "f4", "f8")]
    images += [
        nibabel.Nifti2Image(labels(1), image.affine),
        nibabel.Nifti1Image(labels(1)[..., None], image.affine),
        nibabel.Nifti1Image(labels(1).astype(float), image.affine, dtype="u1"),  # stored with a slope
        nibabel.Nifti1Image(labels(1), image.affine, nibabel.Nifti1Header(endianness=">")),
    ]
    for team, one in enumerate(images):
        (root / f"teams/{team}").mkdir()
        nibabel.save(one, root / f"teams/{team}/a.nii")
    for suffix in ("mha", "nrrd"):
        (root / "teams" / suffix).mkdir()
        SimpleITK.WriteImage(
            SimpleITK.ReadImage(root / "teams/good/a.nii.gz"), root / f"teams/{suffix}/a.{suffix}", True
        )
    result = scored(root)
    assert result.problems.is_empty()
    assert all(values(result, team) == values(result, "good") for team in result.scores["team"].unique())
    assert any("47 predictions" in note and "realigned" in note for note in result.notes)


def test_pictures_score_as_their_arrays_do(tmp_path, ours):
    reference, prediction = labels()[:, :, 4], labels(2)[:, :, 4]
    palette = Image.fromarray(prediction, "P")
    palette.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
    pictures = {
        "grey/a.png": Image.fromarray(prediction),
        "deep/a.png": Image.fromarray(prediction.astype(np.uint16)),
        "rgba/a.PNG": Image.fromarray(prediction).convert("RGBA"),
        "palette/a.png": palette,
        "plain/a.tif": Image.fromarray(prediction),
        "lzw/a.tiff": Image.fromarray(prediction),
        "../ref/a.png": Image.fromarray(reference),
    }
    for name, picture in pictures.items():
        (tmp_path / "teams" / name).parent.mkdir(parents=True)
        picture.save(tmp_path / "teams" / name, compression="tiff_lzw" if "lzw" in name else None)
    result = scored(tmp_path, spacing=[0.5, 2], regions={"all": [1, 2]})
    expected = ours(reference > 0, prediction > 0, (2, 0.5), "surface-distance", ["dice", "hd95", "nsd"])
    assert [values(result, name.split("/")[0]) for name in list(pictures)[:-1]] == [
        list(expected.values())
    ] * 6


def test_a_tiff_stack_scores_as_the_nifti_does(root):
    (root / "teams/stack").mkdir()
    tifffile.imwrite(root / "teams/stack/a.tif", labels(1).T, compression="zlib")
    result = scored(root)
    assert values(result, "stack") == values(result, "good")


def test_files_of_structures_score_as_the_label_map_does(root, save):
    expected = values(scored(root, regions={"liver": [1, 2], "tumour": [2]}), "good")
    for place, shift in (("ref/a", 0), ("teams/good/a/segmentations", 1), ("teams/partial/a", 1)):
        save(root / "split" / place / "tissue.nii.gz", (labels(shift) == 1) * np.uint8(255), SPACING)
        if "partial" not in place:
            save(root / "split" / place / "tumour.nii.gz", (labels(shift) == 2).view(np.uint8), SPACING)
    assert (
        values(scored(root / "split", regions={"liver": ["tissue", "tumour"], "tumour": "tumour"}), "good")
        == expected
    )
    result = scored(root / "split")
    assert result.problems.select("team", "problem", "region").rows() == [("partial", "missing", "tumour")]
    assert values(result, "partial") == [*values(result, "good")[:3], None, None, None]
    assert result.cases.rows() == [("a", pytest.approx(math.hypot(1.6, 2, 5) + 0.8), 1, pytest.approx(0.054))]
    mixed = score(root / "split/ref", root / "teams", regions={"tissue": [1], "tumour": [2]})
    assert values(mixed, "good") == values(result, "good")


@pytest.mark.parametrize("convention", ["surface-distance", "monai", "medpy", "brats"])
def test_on_an_empty_reference_the_right_team_is_never_behind(tmp_path, save, convention):
    from evenhand.metrics.registry import computed_from

    healthy = np.minimum(labels(), 1)
    for place, second in (
        ("ref", healthy),
        ("teams/right", healthy),
        ("teams/eager", labels()),
        ("teams/absent", None),
    ):
        save(tmp_path / place / "ill.nii", labels())
        if second is not None:
            save(tmp_path / place / "healthy.nii", second)
    save(tmp_path / "teams/silent/ill.nii", healthy)
    save(tmp_path / "teams/silent/healthy.nii", healthy)
    options = {"convention": convention, "regions": {"tumour": 2}, "metrics": computed_from("masks")}
    result = scored(tmp_path, **options)
    for metric in result.scores["metric"].unique():
        places = dict(rank(result.scores, only=[metric]).leaderboard.select("team", "score").rows())
        assert places["right"] == min(places.values()), metric
        assert places["absent"] >= places["eager"], metric
    order = rank(result.scores).leaderboard
    assert order.filter(order["rank"] == 1)["team"].to_list() == ["right"]
    alone = score(
        tmp_path / "ref", {"right": tmp_path / "teams/right"}, **options | {"metrics": ["dice", "hd95"]}
    )
    assert alone.scores.filter(case="healthy")["value"].to_list() == [None, None]


def test_the_command_feeds_rank_and_subgroups(cli, tmp_path, save):
    for case in range(24):
        reference = labels()
        reference[4:7, 4 : 5 + case % 6, 3:6] = 2
        save(tmp_path / f"ref/{case:03}.nii.gz", reference)
        for shift, team in enumerate(("near", "far")):
            save(tmp_path / f"teams/{team}/upload/model3_{case:03}_seg.nii.gz", labels(2 * shift))
    flags = ["--region", "liver=1,2", "--region", "tumour=2", "--tolerance", "1", "--tolerance", "liver=3"]
    done = cli("score", "--references", "ref", "--predictions", "teams", *flags, "--out", "out")
    assert done.status == 0 and "Every prediction could be scored" in done.out
    assert rank("out/scores.csv").leaderboard["team"].to_list() == ["near", "far"]
    assert subgroups("out/scores.csv", cases="out/cases.csv", by=["tumour_size_mm"]).groups.height
    assert cli("verify", "out").status == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ["dise"]}, 'Did you mean "dice"'),
        ({"convention": "vtk"}, "Unknown convention"),
        ({"tolerance": -1}, "not negative"),
        ({"tolerance": {"3": 1}}, 'no region "3"'),
        ({"lesions": ["lump"]}, 'no region "lump"'),
        ({"regions": {"liver": [0, 1]}}, "background"),
        ({"regions": {"liver": ["one"]}}, "No reference has"),
        ({"workers": 0}, "`workers`"),
        ({"spacing": [1]}, "`spacing`"),
    ],
)
def test_bad_settings_name_the_fix(root, options, message):
    with pytest.raises(InputError, match=message):
        scored(root, **options)


def test_a_bad_reference_stops_the_run(root):
    (root / "ref/b.nii").write_bytes(b"text")
    with pytest.raises(InputError, match=r"b\.nii: It is not a NIfTI"):
        scored(root)
