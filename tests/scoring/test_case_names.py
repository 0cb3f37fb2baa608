import pytest

from evenhand.scoring.read.case_names import match_names


@pytest.mark.parametrize(
    ("cases", "names", "expected"),
    [
        ("case_1 case_10", "Case-010 case_1", "case_1 Case-010"),
        ("M-00132-000-seg M-00132-001-seg", "00132-001 SEG-00132-000", "SEG-00132-000 00132-001"),
        ("a_1 a_2", "a_1_0000 a_2_0000", "a_1_0000 a_2_0000"),
        ("a_1 a_2 a_3", "unet3d_a_1 unet3d_a_2", "unet3d_a_1 unet3d_a_2 -"),
        ("left_1 right_1", "right_1_pred", "- right_1_pred"),
        ("ct_1 mr_2", "mr_1", "- -"),
        ("a_1_000 a_2_000", "a_1_001 a_2_001", "- -"),
        ("001 1", "01 1", "- 1"),
        ("a_1 a_2", "a_1_old a_1_new a_2 a_2_old", "a_1_new|a_1_old a_2"),
        ("anna bert", "pred_bert carl", "- pred_bert"),
        ("only", "other", "-"),
    ],
)
def test_names_match_only_where_no_other_reading_exists(cases, names, expected):
    matches = match_names(cases.split(), names.split())
    assert [
        "|".join(matches[case].names) if case in matches else "-" for case in cases.split()
    ] == expected.split()
