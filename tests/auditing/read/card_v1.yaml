# A synthetic card with every item of the checklist.
version: 1
name: Liver tumours, task 1
description: Contrast CT of the liver, with tumour outlines.
access:
  available: true
  registration: false
  approval: false
  context_limited: false
  agreement: false
  url: https://example.org/data
licences:
  - source: website
    licence: CC BY-NC 4.0
    extra_terms: [no-commercial-use]
  - source: zenodo
    licence: CC-BY-NC-4.0
promised_licence: CC BY-NC
derived_from:
  - name: An earlier collection
    licence: CC BY 4.0
    attributed: true
task:
  problems: [segmentation]
  modalities: [CT]
  body_regions: [liver]
data:
  countries: [NO, Kenya]
  centres: 3
  devices: 4
  device_models: reported
  metadata: Spacing and contrast phase.
splits:
  training: 1200
  validation: not applicable
  test: 100
  method: By patient, at random within each centre.
cohort:
  population: Adults with a suspected liver tumour.
  clinical_information: Diagnosis.
  selection: Consecutive.
  eligibility: No earlier liver surgery.
  sex: {female: 48%, male: 52%}
  age: {18-39: 200, 40-64: 600, 65+: 500}
  age_mean: 58.5
annotation:
  annotators: 3
  annotators_per_case: 2
  protocol: reported
  tools: 3D Slicer
  variability: Dice of 0.86 between raters.
ethics:
  approval: not applicable
  deidentification: Headers were removed.
challenge:
  name: Liver tumours
  year: 2024
  date: 2024-10-06
  organisers: [Example Hospital]
  website: https://example.org
  awards: [certificate]
