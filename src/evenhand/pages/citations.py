"""The works that the methods cite, each written out once."""

from collections.abc import Iterable

_WORKS = {
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a "
    "practical and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, 289–300.",
    "Carbon et al. 2019": "Carbon S, et al. (2019). An analysis and metric of reusable data licensing practices "
    "for biomedical resources. PLoS ONE 14.",
    "Cohen 1960": "Cohen J (1960). A coefficient of agreement for nominal scales. Educational and Psychological "
    "Measurement 20, 37–46.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more "
    "correlated receiver operating characteristic curves: a nonparametric approach. Biometrics 44, 837–845.",
    "Hesterberg 2015": "Hesterberg TC (2015). What teachers should know about the bootstrap: resampling in the "
    "undergraduate statistics curriculum. The American Statistician 69, 371–386.",
    "Holm 1979": "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal "
    "of Statistics 6, 65–70.",
    "O'Brien 1984": "O'Brien PC (1984). Procedures for comparing samples with multiple endpoints. Biometrics 40, "
    "1079–1087.",
    "Rubin 1981": "Rubin DB (1981). The Bayesian bootstrap. Annals of Statistics 9, 130–134.",
    "Westfall and Young 1993": "Westfall PH, Young SS (1993). Resampling-Based Multiple Testing. Wiley.",
    "Wiesenfarth et al. 2021": "Wiesenfarth M, Reinke A, Landman BA, et al. (2021). Methods and open-source "
    "toolkit for analyzing and visualizing challenge results. Scientific Reports 11, 2369.",
    "Wilson 1927": "Wilson EB (1927). Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association 22, 209–212.",
}


def cited(sentences: Iterable[str]) -> list[str]:
    """The full entry of each work that the sentences name by author and year."""
    text = " ".join(sentences)
    return [entry for citation, entry in _WORKS.items() if citation in text]
