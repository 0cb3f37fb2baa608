version: 1
title: Learn2Reg
source:
  name: github.com/MDL-UzL/L2R
  path: evaluation/evaluation.py
  commit: 88475095e35442087a24439ff34ec09f54bc7dac
verified:
  - Each pair's landmark error, Dice and HD95 after warping, and SDlogJ, and their means, on synthetic fields.
  - The points and the places that its ranking functions give for these values.
unverified:
  - >-
    The tests compare the values of whole pairs of images, and each metric counts once. The notebooks of single tasks
    give the same functions single landmarks or labels, add the hardest 30% and the run time, and weigh some twice.
  - A missing field counts as the worst. The official code refuses the submission.
quirks:
  - SDlogJ adds 3 to each determinant before the logarithm, and leaves out a border of 2 voxels.
  - HD95 is in voxels, whatever their size.
  - The ranking's readme names the signed-rank test, but its code uses the rank-sum test, which ignores the pairing.

layout:
  files: disp_*

score:
  task: registration
  metrics: [tre, warped_dice, warped_hd95, sdlogj]

rank:
  missing: worst
  scheme: rank-sum losses, average rank from 0.1 to 1, geometric mean over metrics
