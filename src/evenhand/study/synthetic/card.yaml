version: 1
name: Synthetic liver tumours
description: A made-up task that shows what an audit finds. No patient or hospital is real.
task:
  problems: [segmentation]
  modalities: [CT]
  body_regions: [liver]
data:
  countries: [Germany, United States]
  centres: 3
  devices: 4
  patients: 360
splits:
  training: 240
  test: 120
  method: At random, by patient.
annotation:
  annotators: 3
  annotators_per_case: 1
cohort:
  population: Made-up adults with one liver tumour.
ethics:
  approval: not applicable
access:
  available: true
  registration: false
  approval: false
  context_limited: false
  agreement: false
  bulk_download: true
licences:
  - source: website
    licence: CC BY 4.0
  - source: zenodo
    licence: CC-BY-NC-4.0
derived_from: []
