import numpy as np
import pandas as pd
import pytest
import yaml

import evenhand

COLUMNS = [f"{metric}_{region}" for metric in ("Dice", "Hausdorff95") for region in ("WT", "TC", "ET")]


def synthetic_scores():
    """Sites of very different sizes, with ties and a few gaps."""
    rng = np.random.default_rng(22)
    sites = np.repeat(["north", "south", "east", "west"], [2, 5, 9, 24])
    frame = pd.DataFrame(
        [(f"T{team}", f"c{case}", site) for team in range(7) for case, site in enumerate(sites)],
        columns=["team", "case", "site"],
    )
    values = rng.integers(0, 11, (len(frame), 6)) * np.repeat([0.1, 3.0], 3)
    frame[COLUMNS] = np.where(rng.random(values.shape) < 0.03, np.nan, values)
    return frame


def test_fets_equals_its_official_code(official):
    result, expected = evenhand.rank(synthetic_scores(), protocol="fets-2022"), official("fets-2022")
    assert dict(result.leaderboard.select("team", "rank").rows()) == expected["places"]
    assert dict(result.official.select("team", "value").rows()) == pytest.approx(expected["mean_rank"])


@pytest.mark.parametrize("by_region", [False, True])
def test_each_sites_yaml_file_may_number_its_own_cases(tmp_path, official, by_region):
    for site, rows in synthetic_scores().groupby("site"):
        document = {}
        for number, (_, teams) in enumerate(rows.groupby("case")):
            for team, values in teams.set_index("team")[COLUMNS].iterrows():
                scores = document.setdefault(number, {}).setdefault(team, {})
                for name, value in values.items():
                    metric, region = name.split("_")
                    holder, key = (scores.setdefault(region, {}), metric) if by_region else (scores, name)
                    holder[key] = None if np.isnan(value) else float(value)
        (tmp_path / f"{site}.yaml").write_text(yaml.safe_dump(document))
    result = evenhand.rank(tmp_path, protocol="fets-2022", resamples=0)
    assert dict(result.official.select("team", "value").rows()) == pytest.approx(
        official("fets-2022")["mean_rank"]
    )
    with pytest.raises(evenhand.InputError, match="no name of a metric below it"):
        evenhand.rank(tmp_path, levels=["site", "case", "team", "region", "task"])
