version: 1
title: FeTS 2022, task 2
# Give one YAML file for each site, named after it, or a table with a column "site".
source:
  name: github.com/FeTS-AI/Challenge
  path: paper_analysis/plots_task2.py
  commit: 1c122653778b290fa2467e3d0305ff178e02d303
verified:
  - The mean ranks and the places, on synthetic scores with ties and gaps.

rank:
  levels: [site, case, team]
  missing: worst
  scheme: rank, mean over cases, rank, mean over site and regions and metrics

figures:
  mean_rank: rank, mean over cases, rank, mean over site and regions and metrics
