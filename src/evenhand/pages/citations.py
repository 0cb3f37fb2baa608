"""The works that the methods cite, each written out once."""

from collections.abc import Iterable

_WORKS = {
    "Bell and McCaffrey 2002": "Bell RM, McCaffrey DF (2002). Bias reduction in standard errors for linear "
    "regression with multi-stage samples. Survey Methodology 28, 169–181.",
    "Benjamini and Hochberg 1995": "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a "
    "practical and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, 289–300.",
    "Berger 1982": "Berger RL (1982). Multiparameter hypothesis testing and acceptance sampling. "
    "Technometrics 24, 295–300.",
    "Brunner and Munzel 2000": "Brunner E, Munzel U (2000). The nonparametric Behrens-Fisher problem: "
    "asymptotic theory and a small-sample approximation. Biometrical Journal 42, 17–25.",
    "Carbon et al. 2019": "Carbon S, et al. (2019). An analysis and metric of reusable data licensing practices "
    "for biomedical resources. PLoS ONE 14.",
    "Cohen 1960": "Cohen J (1960). A coefficient of agreement for nominal scales. Educational and Psychological "
    "Measurement 20, 37–46.",
    "Cox 1958": "Cox DR (1958). Two further applications of a model for binary regression. Biometrika 45, "
    "562–565.",
    "DeLong et al. 1988": "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more "
    "correlated receiver operating characteristic curves: a nonparametric approach. Biometrics 44, 837–845.",
    "Donner and Zou 2012": "Donner A, Zou GY (2012). Closed-form confidence intervals for functions of the "
    "normal mean and standard deviation. Statistical Methods in Medical Research 21, 347–359.",
    "Efron and Tibshirani 1993": "Efron B, Tibshirani RJ (1993). An Introduction to the Bootstrap. Chapman & Hall.",
    "Hall 1992": "Hall P (1992). On the removal of skewness by transformation. Journal of the Royal Statistical "
    "Society B 54, 221–228.",
    "Hesterberg 2015": "Hesterberg TC (2015). What teachers should know about the bootstrap: resampling in the "
    "undergraduate statistics curriculum. The American Statistician 69, 371–386.",
    "Hochberg 1988": "Hochberg Y (1988). A sharper Bonferroni procedure for multiple tests of significance. "
    "Biometrika 75, 800–802.",
    "Hodges and Lehmann 1963": "Hodges JL, Lehmann EL (1963). Estimates of location based on rank tests. Annals "
    "of Mathematical Statistics 34, 598–611.",
    "Holm 1979": "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal "
    "of Statistics 6, 65–70.",
    "Kaplan and Meier 1958": "Kaplan EL, Meier P (1958). Nonparametric estimation from incomplete "
    "observations. Journal of the American Statistical Association 53, 457–481.",
    "Korn and Graubard 1998": "Korn EL, Graubard BI (1998). Confidence intervals for proportions with small "
    "expected number of positive counts estimated from survey data. Survey Methodology 24, 193–201.",
    "Lancaster 1961": "Lancaster HO (1961). Significance tests in discrete distributions. Journal of the "
    "American Statistical Association 56, 223–234.",
    "Maier-Hein et al. 2018": "Maier-Hein L, Eisenmann M, Reinke A, et al. (2018). Why rankings of biomedical image "
    "analysis competitions should be interpreted with care. Nature Communications 9, 5217.",
    "Neubert and Brunner 2007": "Neubert K, Brunner E (2007). A studentized permutation test for the "
    "non-parametric Behrens-Fisher problem. Computational Statistics and Data Analysis 51, 5192–5204.",
    "Newcombe 1998": "Newcombe RG (1998). Interval estimation for the difference between independent "
    "proportions: comparison of eleven methods. Statistics in Medicine 17, 873–890.",
    "Newson 2006": "Newson R (2006). Confidence intervals for rank statistics: percentile slopes, differences, "
    "and ratios. Stata Journal 6, 497–520.",
    "O'Brien 1984": "O'Brien PC (1984). Procedures for comparing samples with multiple endpoints. Biometrics 40, "
    "1079–1087.",
    "Obuchowski 1997": "Obuchowski NA (1997). Nonparametric analysis of clustered ROC curve data. Biometrics "
    "53, 567–578.",
    "Rao and Scott 1992": "Rao JNK, Scott AJ (1992). A simple method for the analysis of clustered binary data. "
    "Biometrics 48, 577–585.",
    "Reinke et al. 2024": "Reinke A, Tizabi MD, Baumgartner M, et al. (2024). Understanding metric-related "
    "pitfalls in image analysis validation. Nature Methods 21, 182–194.",
    "Rubin 1981": "Rubin DB (1981). The Bayesian bootstrap. Annals of Statistics 9, 130–134.",
    "Simes 1986": "Simes RJ (1986). An improved Bonferroni procedure for multiple tests of significance. "
    "Biometrika 73, 751–754.",
    "Tango 1998": "Tango T (1998). Equivalence test and confidence interval for the difference in "
    "proportions for the paired-sample design. Statistics in Medicine 17, 891–908.",
    "Vickers and Elkin 2006": "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for "
    "evaluating prediction models. Medical Decision Making 26, 565–574.",
    "Welch 1947": "Welch BL (1947). The generalization of Student's problem when several different population "
    "variances are involved. Biometrika 34, 28–35.",
    "Westfall and Wolfinger 1997": "Westfall PH, Wolfinger RD (1997). Multiple tests with discrete "
    "distributions. The American Statistician 51, 3–8.",
    "Westfall and Young 1993": "Westfall PH, Young SS (1993). Resampling-Based Multiple Testing. Wiley.",
    "Wiesenfarth et al. 2021": "Wiesenfarth M, Reinke A, Landman BA, et al. (2021). Methods and open-source "
    "toolkit for analyzing and visualizing challenge results. Scientific Reports 11, 2369.",
    "Wilson 1927": "Wilson EB (1927). Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association 22, 209–212.",
    "Zou and Donner 2008": "Zou GY, Donner A (2008). Construction of confidence limits about effect measures: a "
    "general approach. Statistics in Medicine 27, 1693–1702.",
}


def cited(sentences: Iterable[str]) -> list[str]:
    """The full entry of each work that the sentences name by author and year."""
    text = " ".join(sentences)
    return [entry for citation, entry in _WORKS.items() if citation in text]
