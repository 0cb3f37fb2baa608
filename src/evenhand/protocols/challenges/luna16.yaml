version: 1
title: LUNA16
source:
  name: github.com/CyranoChen/deepluna, which holds a copy of the challenge's script
  path: evaluationScript/noduleCADEvaluationLUNA16.py
  commit: 93c8377910ff329f5ebb9526a5a2c7d2a95c4498
verified:
  - The mean sensitivity on the script's FROC curve, and the counts of each scan, from tables of synthetic candidates.
unverified:
  - The script draws the curve and takes no mean. The score here is read from that curve, not from its bootstrap.
  - A candidate at exactly the radius from a finding lies on it. In the script it does not.
quirks:
  - Only the 100 surest candidates of a scan count, and none that ties with the 101st.
  - Straight lines join the points of the curve, so hits that tie with false positives count in part.
  - The score is official only with seriesuids.csv as the cases, and annotations_excluded.csv as the excluded findings.

layout:
  files: "*.csv"

score:
  task: points
  metrics: [froc_score(interpolate=1), lesion_sensitivity, false_positives]
  matching: {assignment: many-to-one, limit: 100}

rank:
  metrics: [froc_score(interpolate=1)]
  missing: worst

figures:
  score: froc_score(interpolate=1)
