version: 1
title: CoNIC, segmentation and classification
source:
  name: github.com/TissueImageAnalytics/CoNIC
  path: compute_stats.py
  commit: c1c4964d2aefcb9ec0ba08e88ed563fd80d41ac4
verified:
  - The multi-class panoptic quality mPQ+, from stacks of synthetic nuclei.
unverified:
  - The binary panoptic quality, and the R² of the counting task, are not computed.
  - A class that is in neither stack is left out of the mean. The official code scores it 0.

score:
  task: instances
  metrics: [pooled_pq]
  regions: {neutrophil: 1, epithelial: 2, lymphocyte: 3, plasma: 4, eosinophil: 5, connective: 6}

rank:
  missing: worst

figures:
  multi_pq+: pooled_pq
