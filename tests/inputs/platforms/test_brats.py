import csv
import json
import math

import pytest

from evenhand import InputError
from evenhand.inputs.scores import read_scores

CASES = ("BraTS-MET-00132-000", "BraTS-MET-00217-000", "BraTS-MET-00630-001", "BraTS-MET-01325-000")


@pytest.fixture
def table(shared_data):
    return shared_data / "platforms/brats/sample_mets_summary.csv"


@pytest.fixture
def document(shared_data):
    return shared_data / "platforms/brats/sample_mets_metrics.json"


def test_the_official_csv_matches_the_csv_module(table, cells):
    rows = list(csv.DictReader(table.read_text().splitlines()))[:4]
    ranked = (
        "all_instance_f1",
        "small_instance_f1",
        *(f"lesionwise_{m}_mean" for m in ("dsc", "hd95", "nsd")),
    )
    assert cells(read_scores(table)) == {
        ("sample_mets_summary", case, region, metric): float(cell)
        for case, row in zip(CASES, rows, strict=True)
        for region in ("et", "rc", "tc", "wt")
        for metric in ranked
        if (cell := row[f"{metric}_{region}"])
    }


def test_the_official_json_matches_the_json_module(document, cells):
    subjects = json.loads(document.read_text())["metrics"]
    ranked = ["prec", "rec", "rq", "pq_dsc"]
    ranked += [f"{kind}_{metric}" for kind in ("sq", "global_bin") for metric in ("dsc", "hd95", "nsd")]
    assert cells(read_scores(document)) == {
        ("sample_mets_metrics", case, region, metric): subject[region][metric]
        for case, subject in zip(CASES, subjects, strict=True)
        for region in ("et", "rc", "tc", "wt")
        for metric in ranked
        if not math.isnan(subject[region].get(metric, math.nan))
    }


def test_the_csv_and_the_json_of_one_evaluation_are_one_team(table, cells):
    assert cells(read_scores(table.parent)) == cells(read_scores(table))


def test_a_prefilled_row_is_missing_and_makes_no_region_apply(table, write, cells, tmp_path):
    header, first, *rest = table.read_text().splitlines()
    filler = ["373" if "hd95_mean" in name else "0" for name in header.split(",")[1:]]
    write("whole.csv", table.read_text())
    write("partial.csv", "\n".join([header, ",".join([first.split(",")[0], *filler]), *rest]))
    scores = read_scores(tmp_path)
    assert {case for team, case, *_ in cells(scores) if team == "partial"} == set(CASES[1:])
    assert {region for region, _ in scores.tasks[0].measures} == {"et", "tc", "wt"}


def test_failed_and_missing_subjects_keep_their_team_in_the_table(document, write, cells, tmp_path):
    write("whole.json", document.read_text())
    names = [f"{case}-seg.nii.gz" for case in CASES]
    write("none.json", {"metrics": [{"subject_name": names[0], "error": "shape"}], "missings": names[1:]})
    scores = read_scores(tmp_path)
    assert scores.tasks[0].teams == ("none", "whole")
    assert {team for team, *_ in cells(scores)} == {"whole"}


def test_teams_with_different_kinds_of_file_are_refused(table, document, write, tmp_path):
    write("a.csv", table.read_text())
    write("b.json", document.read_text())
    with pytest.raises(InputError, match="no metric in common"):
        read_scores(tmp_path)


def test_a_lesion_too_small_to_score_does_not_count_against_those_who_found_it(write, cells, tmp_path):
    header = "subject_id,all_instance_tp_et,all_instance_fp_et,all_instance_fn_et,all_instance_f1_et,"
    header += "lesionwise_hd95_mean_et\n"
    write("found.csv", header + "00001,1,0,0,1,\n")
    write("missed.csv", header + "00001,0,0,1,0,\n")
    assert {key[3] for key in cells(read_scores(tmp_path))} == {"all_instance_f1"}


def test_the_columns_of_earlier_years(write, cells):
    text = "scan_id,LesionWise_Dice_ET,LesionWise_Hausdorff95_ET,Num_TP_ET\n1,0.8,2,3\n2,0,374,0\nmean,0.4,188,1\n"
    assert cells(read_scores(write("a/all_scores.csv", text))) == {
        ("a", "1", "ET", "LesionWise_Dice"): 0.8,
        ("a", "1", "ET", "LesionWise_Hausdorff95"): 2,
    }
