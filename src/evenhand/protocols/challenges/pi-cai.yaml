version: 1
title: PI-CAI
source:
  name: github.com/DIAGNijmegen/picai_eval
  commit: 1.4.13
verified:
  - AP, AUROC and their mean, from files of synthetic detection maps.
unverified:
  - A missing detection map counts as an empty one. The official code stops instead.

layout:
  files: "*_detection_map.*"
  range: [0, 1]

score:
  task: detection
  metrics: [(ap + auroc) / 2, ap, auroc]
  matching: {criterion: iou, threshold: 0.1, assignment: optimal, repeats: ignored}

rank:
  missing: worst

figures:
  score: (ap + auroc) / 2
  AP: ap
  AUROC: auroc
