version: 1
title: Learn2Reg
source:
  name: github.com/MDL-UzL/L2R
  path: evaluation/evaluation.py
  commit: 88475095e35442087a24439ff34ec09f54bc7dac
verified:
  - Each pair's landmark error, Dice after warping and SDlogJ, and their means, on synthetic fields.
unverified:
  - >-
    The places are not the official ones. Here Wilcoxon's signed-rank test compares the pairs of images, and the
    teams' ranks in wins are joined by a geometric mean. The official notebooks, which differ by task, apply the
    rank-sum test to single landmarks and labels, scale the ranks from 0.1 to 1, and add the hardest 30% and run time.
  - HD95 is not computed.
  - A missing field counts as the worst. The official code refuses the submission.
quirks:
  - SDlogJ adds 3 to each determinant before the logarithm, and leaves out a border of 2 voxels.

layout:
  files: disp_*

score:
  task: registration
  metrics: [tre, warped_dice, sdlogj]

rank:
  missing: worst
  scheme: wins, average rank, geometric mean over metrics
