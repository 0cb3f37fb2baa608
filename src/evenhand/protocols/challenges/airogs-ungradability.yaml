version: 1
title: AIROGS, ungradability
source:
  name: github.com/qurAI-amsterdam/airogs-evaluation
  path: evaluation.py
  commit: 33e6e9fb108a665b1f23ff2f1bc6b85584a98f74
verified:
  - Both figures, on synthetic tables with tied scores and ungradable images.
unverified:
  - >-
    The places are by the mean rank in these two figures. The challenge's take in those of airogs too,
    and its code does not rank.
  - >-
    The platform's predictions.json is not read. Give each team's outputs as a table with a row for each image.
    A missing image counts as the worst answer, where the official code refuses the submission.

layout:
  columns: [challenge_id, multiple-referable-ungradability-scores, multiple-referable-ungradability-binary-decisions]

score:
  task: classification
  metrics: [kappa, auc]
  columns:
    case: challenge_id
    truth: class
    probability: multiple-referable-ungradability-scores
    prediction: multiple-referable-ungradability-binary-decisions
  positive: U

rank:
  missing: worst
  scheme: metric-ranks-mean

figures:
  ungradability_kappa: kappa
  ungradability_auc: auc
