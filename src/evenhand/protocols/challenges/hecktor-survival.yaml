version: 1
title: HECKTOR 2021, progression-free survival
source:
  name: github.com/voreille/hecktor
  path: src/aicrowd_evaluator
  commit: 0117ff1304472a4ec29e66919793346066e5cebf
verified:
  - The C-index and the order that it gives, on synthetic tables with tied times, tied risks and missing patients.
quirks:
  - >-
    A pair with a missing prediction scores 0.5, although the official messages call it non-concordant. So a team
    gains by leaving out a patient whom it would get wrong.

layout:
  columns: [PatientID, Prediction]

score:
  task: survival
  metrics: [lenient_c_index]
  columns: {case: PatientID, time: Progression free survival, event: Progression}
  predicts: risk

rank:
  missing: worst

figures:
  concordance_index: lenient_c_index
