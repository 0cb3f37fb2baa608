version: 1
title: AIROGS, screening
source:
  name: github.com/qurAI-amsterdam/airogs-evaluation
  path: evaluation.py
  commit: 33e6e9fb108a665b1f23ff2f1bc6b85584a98f74
verified:
  - Both figures, on synthetic tables with tied scores and ungradable images.
unverified:
  - >-
    The places are by the mean rank in these two figures. The challenge's take in those of airogs-ungradability too,
    and its code does not rank.
  - >-
    The platform's predictions.json is not read. Give each team's outputs as a table with a row for each image.
    A missing image counts as the worst answer, where the official code refuses the submission.

layout:
  columns: [challenge_id, multiple-referable-glaucoma-likelihoods]
  range: [0, 1]

score:
  task: classification
  metrics: [partial_auc(specificity=0.9), sensitivity_at_specificity(specificity=0.95)]
  columns: {case: challenge_id, truth: class, probability: multiple-referable-glaucoma-likelihoods}
  positive: RG
  ignore_labels: [U]

rank:
  missing: worst
  scheme: metric-ranks-mean

figures:
  screening_partial_auc_90_spec: partial_auc(specificity=0.9)
  screening_sens_at_95_spec: sensitivity_at_specificity(specificity=0.95)
