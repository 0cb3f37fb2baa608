import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from evenhand.stats.multiplicity import benjamini_hochberg, holm


@pytest.mark.parametrize(("adjust", "method"), [(holm, "holm"), (benjamini_hochberg, "fdr_bh")])
def test_adjustment_matches_statsmodels_and_skips_tests_not_made(adjust, method):
    p = np.round(np.random.default_rng(0).random(40) ** 4, 3)
    adjusted = adjust(np.insert(p, 7, np.nan))
    assert np.isnan(adjusted[7])
    assert np.delete(adjusted, 7) == pytest.approx(multipletests(p, method=method)[1])
