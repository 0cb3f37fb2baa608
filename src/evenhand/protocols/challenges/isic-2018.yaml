version: 1
title: ISIC 2018, task 3
source:
  name: github.com/ImageMarkup/isic-challenge-scoring
  path: isic_challenge_scoring/classification.py
  commit: cf264bccc3414ce3d0d190a0f2844d8b7fc06d8c
verified:
  - Balanced accuracy, the order that it gives, and the mean AUC and average precision, on synthetic tables with ties.
unverified:
  - >-
    Every row of the truth counts equally. The official code gives no weight to ISIC_0035068, or to a row whose
    "score_weight" is 0, so remove those rows.
  - A missing image counts as wrong. The official code refuses the submission.
quirks:
  - A tie for the highest probability counts as wrong. Here it is listed as a missing answer.

layout:
  columns: [image, MEL, NV, BCC, AKIEC, BKL, DF, VASC]
  range: [0, 1]

score:
  task: classification
  metrics: [balanced_accuracy, auc, average_precision]
  columns: {case: image}
  strict_top: true

rank:
  missing: worst
