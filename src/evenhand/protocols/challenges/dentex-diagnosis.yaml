version: 1
title: DENTEX, diagnosis
source:
  name: github.com/ibrahimethemhamamci/DENTEX
  path: DentexChallenge-AlgorithmPhases-Evaluation-Docker/evaluation.py
  commit: 5483fcfeb975cec75bd23ebc2945625ea77beaf3
verified:
  - AP, AP50, AP75 and AR, from files of synthetic boxes.
unverified:
  - The means over quadrant, enumeration and diagnosis are not computed. Each has its own protocol.
  - The official code does not rank. The places here are by AP, and are not the challenge's.
  - The classes are taken to have the ids 0 to 3. The official code reads them from the ground truth.
  - A box spans its four corners. The official code takes the first as its low corner and the last as its high one.

layout:
  files: "*.json"

score:
  task: boxes
  metrics: [mean_ap, mean_ap(to_iou=0.5), "mean_ap(from_iou=0.75, to_iou=0.75)", mean_ar]
  regions:
    diagnosis 0: 3/0
    diagnosis 1: 3/1
    diagnosis 2: 3/2
    diagnosis 3: 3/3

rank:
  missing: worst

figures:
  AP: mean_ap
  AP50: mean_ap(to_iou=0.5)
  AP75: mean_ap(from_iou=0.75, to_iou=0.75)
  AR: mean_ar
