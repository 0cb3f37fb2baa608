import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def synthetic():
    """Return a function that makes a long table with ties, missing scores and cells that do not apply."""

    def make(
        seed=0, teams=5, cases=24, regions=("liver", "tumour"), metrics=("dice", "hd95"), gaps=0.04, lead=0.5
    ):
        rng = np.random.default_rng(seed)
        names = [[f"T{i:02}" for i in range(teams)], [f"c{i:03}" for i in range(cases)], regions, metrics]
        shape = tuple(map(len, names))
        logits = rng.normal(size=shape) + rng.normal(size=(cases, 1, 1))
        quality = 1 / (1 + np.exp(-logits - np.linspace(lead, 0, teams)[:, None, None, None]))
        values = np.where(
            np.array(metrics) == "hd95", (32 * (1 - quality)).round(), (quality * 32).round() / 32
        )
        values[rng.random(shape) < gaps] = np.nan
        values[:, rng.random(shape[1:]) < gaps] = np.nan
        index = pd.MultiIndex.from_product(names, names=["team", "case", "region", "metric"])
        return pd.DataFrame({"value": values.ravel()}, index).reset_index()

    return make
