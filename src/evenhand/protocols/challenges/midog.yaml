version: 1
title: MIDOG 2022
source:
  name: github.com/DeepMicroscopy/MIDOG_evaluation_docker
  path: evaluation.py
  commit: d4007eb43bc6d57adc53c400b6dc5f795fc369f8
verified:
  - The F1, precision and recall of all images together, and the counts of each, from files of synthetic points in mm.
unverified:
  - AP and the figures of each tumour type are not computed.
  - A missing image counts as one with no detections. The official code leaves it out.
  - In a file where some points have a name, a point without one is left out. The official code counts it.
quirks:
  - Each mitotic figure in turn takes the nearest free detection, so their order in the ground truth can matter.

layout:
  files: "*.json"

score:
  task: points
  metrics: [pooled_f1, pooled_precision, pooled_recall, lesion_sensitivity, false_positives]
  regions: {mitoses: mitotic figure}
  matching: {threshold: 0.0075, assignment: in-order}

rank:
  metrics: [pooled_f1, pooled_precision, pooled_recall]
  missing: worst

figures:
  f1_score: pooled_f1
  precision: pooled_precision
  recall: pooled_recall
