version: 1
title: "Synthetic liver tumour challenge (demo: all data is made up)"

cases: cases.csv
card: card.yaml

score:
  references: references
  predictions: predictions
  regions: {liver: [1, 2], tumour: [2]}
  metrics: [dice, hd95, nsd]

extract:
  reports: reports.csv

subgroups:
  only: [dice]
  by: ["tumour_size_mm:20,40", sex, age, centre, phase, tumour_location]
  search: true

survey:
  cards: survey
