version: 1
title: BraTS 2023, adult glioma
source:
  name: github.com/rachitsaluja/BraTS-2023-Metrics
  path: metrics.py
  commit: 43c905242b2eecf421d4ab2da7af8ece9777d322
verified:
  - Each case's lesion-wise Dice and HD95, on synthetic masks.
unverified:
  - The official code holds no ranking, so PermRanker's is used. A missing file scores 0 and 374 mm.
quirks:
  - A prediction's header is ignored, so its voxels are paired with the reference's by their indices.

layout:
  files: "*.nii.gz"
  labels: [1, 2, 3]

score:
  task: segmentation
  metrics: [lesion_dice, lesion_hd95]
  regions:
    WT: [1, 2, 3]
    TC: [1, 3]
    ET: [3]
  min_lesion_volume: 50.000001  # a lesion of exactly 50 mm³ is left out too
  matching: {criterion: overlap, assignment: many-to-one, connectivity: 26, dilation: 3}
  penalties: {lesion_dice: 0, lesion_hd95: 374}
  both_empty: {lesion_dice: 1, lesion_hd95: 0}
  read_as: {place: indices}

rank:
  scheme: permranker
