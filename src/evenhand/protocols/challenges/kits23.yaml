version: 1
title: KiTS23
source:
  name: github.com/neheller/kits23
  path: kits23/evaluation
  commit: c1088353084c17b8882a11db71429e7c022b7785
verified:
  - Each case's Dice and surface Dice, their means, and the places with the tie-break, on synthetic masks.
unverified:
  - A case without a file scores 0. The official script leaves it out of the mean, which would reward skipping it.
  - Distances use the reference's spacing. The official script takes the prediction's.
quirks:
  - A prediction's header is ignored, so its voxels are paired with the reference's by their indices.

layout:
  files: case_?????.nii.gz
  labels: [1, 2, 3]

score:
  task: segmentation
  metrics: [dice, nsd]
  convention: surface-distance
  regions:
    kidney_and_mass: [1, 2, 3]
    mass: [2, 3]
    tumor: [2]
  tolerance:
    kidney_and_mass: 1.0330772532390826
    mass: 1.1328796488598762
    tumor: 1.1498198361434828
  penalties: {dice: 0, nsd: 0}
  both_empty: {dice: 1, nsd: 1}
  read_as: {place: indices}

rank:
  scheme: >-
    mean over cases, mean over regions, rank, mean over metrics;
    only dice, only tumor, mean over cases

figures:
  mean_rank: mean over cases, mean over regions, rank, mean over metrics
  mean_dice: only dice, mean over cases, mean over regions
  mean_sd: only nsd, mean over cases, mean over regions
  tumor_dice: only dice, only tumor, mean over cases
