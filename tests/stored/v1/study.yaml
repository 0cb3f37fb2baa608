version: 1
title: Synthetic
seed: 7
scores: [scores.csv]
cases: cases.csv
card: card.yaml
metrics: {dice: higher}
penalties: {hd95: 373}
only: [dice, hd95]
regions: tumour
columns: {case: case}
missing: worst
cluster: patient
rank: {scheme: median, resamples: 100}
subgroups: {by: [sex, "tumour_size_mm:20,40"], search: false}
audit: {fail_on: non-compliant}
survey: false
