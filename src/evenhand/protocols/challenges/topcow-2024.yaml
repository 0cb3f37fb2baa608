version: 1
title: TopCoW 2024, segmentation
source:
  name: github.com/CoWBenchmark/TopCoW_Eval_Metrics
  path: topcow24_eval/score_case_task_1_seg.py
  commit: 25ca8399e056e71e3ff6743ac4a47ce28624cb3d
verified:
  - Each case's class-average Dice, Betti error and HD95, and its clDice, on synthetic vessels.
unverified:
  - >-
    The F1 of the communicating arteries, and the balanced accuracies of the graph's variants and of their topology,
    are not computed. The official code does not rank; the places here are by the mean rank in the other four.
  - Masks are not cropped to the region of interest. Crop both sides first.
  - A missing case counts as an empty one. The official code refuses the submission.
quirks:
  - A vessel that only one side has scores an HD95 of 90 mm, and a larger distance stands as it is.
  - A prediction's header is ignored, so its voxels are paired with the reference's by their indices.

layout:
  labels: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 15]

score:
  task: segmentation
  metrics: [label_dice, cldice, label_betti_error, label_hd95]
  convention: itk
  regions: {vessels: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 15]}
  penalties: {label_dice: 0, cldice: 0, label_betti_error: 1, label_hd95: 90}
  both_empty: {label_dice: 0, cldice: 0, label_betti_error: 0, label_hd95: 0}
  read_as: {place: indices}

rank:
  scheme: mean over cases, rank, mean over metrics

figures:
  Dice_ClsAvgDice: only label_dice, mean over cases
  clDice: only cldice, mean over cases
  B0err_ClsAvgB0err: only label_betti_error, mean over cases
  HD95_ClsAvgHD95: only label_hd95, mean over cases
