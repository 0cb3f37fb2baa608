version: 1
title: BraTS, brain metastases
source:
  name: pypi.org/project/brats-evaluation
  path: config_mets.yaml and parse_mets_results
  commit: 0.0.10
verified:
  - Each case's lesion-wise Dice, NSD and HD95, and the means of the first two, on synthetic masks.
unverified:
  - >-
    The package does not rank. The places are PermRanker's on lesion-wise Dice and NSD; check that against the
    year's rules.
  - >-
    A missing case is penalised only in the regions where it has lesions. The official code penalises it in all four.
  - The scores of whole regions, and the F1 of small and of large lesions, are not computed.
quirks:
  - Lesion-wise scores leave out a region with no reference lesion of 20 mm³, whatever a team drew there.

layout:
  files: BraTS-*.nii.gz
  labels: [1, 2, 3, 4]

score:
  task: segmentation
  metrics: [lesion_dice, lesion_nsd, lesion_hd95]
  convention: brats
  regions:
    et: [3]
    rc: [4]
    tc: [1, 3]
    wt: [1, 2, 3]
  lesions: [et, rc, tc, wt]
  min_lesion_volume: 20
  penalties: {lesion_dice: 0, lesion_nsd: 0, lesion_hd95: 373}

rank:
  scheme: permranker
  only: [lesion_dice, lesion_nsd]
