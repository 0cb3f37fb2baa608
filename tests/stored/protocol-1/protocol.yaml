version: 1
title: A synthetic challenge
source: {name: Its design document, path: section 3, commit: "1"}
verified: Nothing, since it has no code.
unverified: [Everything.]
quirks: []
layout: {files: "c*.nii.gz", labels: [1], count: 12}
score:
  task: segmentation
  metrics: [dice, hd95]
  regions: {spot: [1]}
  penalties: {hd95: 50}
  both_empty: {dice: 1, hd95: 0}
rank:
  scheme: mean over cases, rank, mean over metrics; only dice, median over cases
  weights: {dice: 2}
figures:
  typical distance: only hd95, median over cases
