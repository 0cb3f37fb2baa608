version: 1
title: ISLES 2022
source:
  name: github.com/ezequieldlrosa/isles22
  path: utils/eval_utils.py
  commit: 31b7c8c29ab08180ed9f55c79a66c00e1ff3bdc0
verified:
  - Each case's four scores, on synthetic masks.
unverified:
  - The official code holds no ranking. Teams are ranked within each case and metric, and a missing file comes last.

layout:
  files: "*.nii.gz"
  labels: [1]

score:
  task: segmentation
  metrics: [dice, volume_difference, lesion_count_difference, lesion_f1]
  regions: {lesion: [1]}
  min_lesion_volume: 0
  matching: {criterion: overlap, assignment: many-to-one, connectivity: 26}
  both_empty: {dice: 1, volume_difference: 0, lesion_count_difference: 0, lesion_f1: 1}

rank:
  missing: worst
  scheme: permranker
