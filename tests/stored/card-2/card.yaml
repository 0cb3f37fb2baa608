version: 2

drafted_by: "evenhand draft"

screener:

name: "Synthetic liver challenge"

description: not found

access:
  available: not found
  registration: not found
  approval: not found
  context_limited: not found
  agreement: not found
  bulk_download: not found
  url: not found

licences:
- source: README.md
  licence:
  - CC-BY-4.0
  terms: The data is under CC BY 4.0.

promised_licence: not found

derived_from: not found

task:
  problems: not found
  modalities: [CT]
  body_regions: not found

data:
  countries: not found
  centres: not found
  devices: not found
  device_models: not found
  patients: not found
  metadata: not found
  release_date: 2024-03-01

splits:
  training: not found
  validation: not found
  test: "40"
  method: not found

cohort:
  population: not found
  clinical_information: not found
  selection: not found
  eligibility: not found
  sex: not found
  age: not found
  age_mean: not found
  age_sd: not found
  age_median: not found
  age_min: not found
  age_max: not found
  attributes:

annotation:
  annotators: not found
  annotators_per_case: not found
  protocol: not found
  tools: not found
  variability: not found

ethics:
  approval: not found
  deidentification: not found

design:
  metrics: not found
  ranking: The mean over the cases.
  missing_cases: not found

protocol: ../protocol-1/protocol.yaml

challenge:
  name: not found
  series: not found
  edition: not found
  year: not found
  venue: not found
  date: not found
  organisers: not found
  website: not found
  website_works: not found
  participants: not found
  submission_types: not found
  awards: not found
  prize_amount: not found
  prize_currency: not found
  published: not found
  publication: not found
  publication_date: not found
