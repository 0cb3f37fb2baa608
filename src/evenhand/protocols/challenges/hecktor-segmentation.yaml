version: 1
title: HECKTOR 2022, segmentation
source:
  name: github.com/voreille/hecktor
  path: notebooks/evaluate_segmentation2022.ipynb
  commit: 0117ff1304472a4ec29e66919793346066e5cebf
verified:
  - The mean of the aggregated Dice of GTVp and of GTVn, from files of synthetic masks with several spacings.
unverified:
  - The figure of each region is not listed. `rank --region` gives it.
  - A missing prediction counts as an empty one. The official code leaves the case out.
  - A cropped or shifted prediction is a problem, and counts as an empty one. The official code pads it.

layout:
  files: "*.nii.gz"
  labels: [1, 2]

score:
  task: segmentation
  metrics: [aggregated_dice]
  regions: {GTVp: 1, GTVn: 2}

rank:
  missing: worst

figures:
  mean: aggregated_dice
