from pathlib import Path

import pytest

from evenhand.auditing.terms import read_terms

APACHE = (Path(__file__).parents[2] / "LICENSE").read_text("utf-8")


def terms(text):
    return set(read_terms(text).restrictions)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Any commercial use of the scans is forbidden.", "no-commercial-use"),
        ("The images may not be sold.", "no-commercial-use"),
        ("For commercial use, please contact the hospital.", "no-commercial-use"),
        ("You may not redistribute the data for commercial purposes.", "no-commercial-use"),
        (
            "You may not redistribute the data or use it for commercial purposes.",
            "no-commercial-use no-redistribution",
        ),
        ("Commercial use is permitted and redistribution is prohibited.", "no-redistribution"),
        ("Redistribution is allowed; commercial use is not.", "no-commercial-use"),
        (
            "No commercial use, no redistribution, no derivatives.",
            "no-commercial-use no-redistribution no-derivatives",
        ),
        (
            "You may not:\n- share the files\n- modify the labels\n\nYou may sell models.",
            "no-redistribution no-derivatives",
        ),
        ("The scans are provided solely for academic\nresearch.", "research-only"),
        ("The data may only be used within this challenge.", "challenge-only"),
        ("The data must not be used to train generative AI models.", "no-training"),
        ("Any other use requires written permission.", "permission-required"),
        ("Do not try to re-identify anyone. Please cite our paper.", "no-reidentification attribution"),
        ("Free for both commercial and non-commercial use.", ""),
        ("There are no restrictions on commercial use or redistribution.", ""),
        ("Use is not limited to research. Do not hesitate to share the data.", ""),
        ("The test labels will not be shared. Do not share your password.", ""),
        ("We do not give any warranty for modified data.", ""),
    ],
)
def test_restrictions_are_found(text, expected):
    assert terms(text) == set(expected.split())


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("The data is CC BY 4.0 and the code is under the MIT License.", ["CC-BY-4.0"]),
        ("The data and code are under the MIT License.", ["MIT"]),
        ("This is not released under CC BY 4.0.", []),
        ("It is offered under CC0.", ["CC0-1.0"]),
        ("Under the PDDL. Do follow the ODC Attribution/Share-Alike norms (norms/odc-by-sa/).", ["PDDL-1.0"]),
        ("Keep all attribution notices.", []),
        ("Copyright 2020. All rights reserved.", ["all rights reserved"]),
        ("Navngivelse\n\nCreative Commons Corporation er ikke et advokatfirma. Teksten er under CC0.", []),
    ],
)
def test_licences_are_found_in_prose(text, names):
    assert [licence.name for licence in read_terms(text).licences] == names


def test_full_licence_text_adds_nothing_until_someone_appends_a_restriction():
    assert [licence.name for licence in read_terms(APACHE).licences] == ["Apache-2.0"]
    assert terms(APACHE) == set()
    (restriction,) = read_terms(f"{APACHE}\n\nThe data must not\nbe redistributed.").restrictions.items()
    assert restriction == (
        "no-redistribution",
        "The data must not be redistributed.",
    )
