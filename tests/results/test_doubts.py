"""A doubt opens the report and keeps it from naming a winner, wherever the scores go next."""

from dataclasses import replace

import evenhand

DOUBT = '"Aster" numbers its labels differently.'


def test_a_doubt_of_score_reaches_the_ranking_and_is_stored(cli):
    references = {str(case): [[1, 1, 1, 0]] for case in range(8)}
    masks = {"Aster": [[1, 1, 0, 0]], "Birch": [[1, 0, 0, 0]]}
    teams = {team: dict.fromkeys(references, mask) for team, mask in masks.items()}
    scored = evenhand.score(references, teams, metrics=["dice"])
    assert "Aster is the sole winner" in evenhand.rank(scored, resamples=0).answers[0]

    scored._parts = (replace(scored._parts[0], doubts=(DOUBT,)),)
    ranked = evenhand.rank(scored, resamples=0)
    assert scored.answers[0] == ranked.answers[0] == DOUBT
    assert "sole winner" not in ranked.save("o").read_text("utf-8")
    assert evenhand.report("o").answers == ranked.answers
    assert cli("report", "o", "--pseudonyms").status == 0
    public = evenhand.report("o/public").answers
    assert public == (DOUBT.replace("Aster", "[team]"), *ranked.answers[1:])
