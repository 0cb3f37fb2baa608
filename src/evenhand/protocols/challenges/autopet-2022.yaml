version: 1
title: autoPET 2022
source:
  name: github.com/lab-midas/autoPET
  path: val_script.py
  commit: 468179b78ccbefde251bee0a152d9194fc64d5d3
verified:
  - Each case's three scores, on synthetic masks.
unverified:
  - >-
    The official code holds no ranking. Teams are ranked by each metric's mean; Dice counts twice in the mean of
    these ranks, and breaks ties.
  - >-
    In a scan with no lesion, only the false-positive volume counts. The official script gives such a scan a Dice of 0,
    or none if nothing is predicted.
quirks:
  - A prediction's header is ignored, so its voxels are paired with the reference's by their indices.

layout:
  files: "*.nii.gz"
  labels: [1]

score:
  task: segmentation
  metrics: [dice, false_positive_volume, false_negative_volume]
  regions: {lesion: [1]}
  min_lesion_volume: 0
  matching: {connectivity: 18}
  both_empty: {false_positive_volume: 0}
  only_if_present: [dice, false_negative_volume]
  read_as: {place: indices}

rank:
  missing: worst
  weights: {dice: 2}
  scheme: mean over cases, rank, mean over metrics; only dice, mean over cases
