# What the documents of 20 real challenges say, model-labelled from their text alone, before the draft read them.
# No document is here: `from` names its repository, commit and files. A field left out is not stated.
# A list holds every right term. For free text, `with` lists words of which a right passage holds one.
# `licences` names the data's licences and the limits beside them.

# Read while the draft was written.
seen:
  kits23:
    from: neheller/kits23 c108835 README.md LICENSE
    licences: [CC-BY-NC-SA, no-commercial-use]
    challenge.year: 2023
    challenge.venue: {with: [MICCAI]}
    challenge.website: https://kits23.kits-challenge.org/
    challenge.submission_types: [results]
    task.problems: [segmentation]
    task.modalities: [CT]
    task.body_regions: [kidney]
    design.metrics: {with: [surface dice]}
    design.ranking: {with: [rank-then-aggregate, averaging]}
  isles22:
    from: ezequieldlrosa/isles22 31b7c8c README.md LICENSE
    licences: [CC-BY-SA-4.0]
    challenge.year: 2022
    challenge.website: https://isles22.grand-challenge.org/
    challenge.submission_types: [container]
    task.problems: [segmentation]
    task.modalities: [MRI]
    task.body_regions: [brain]
    access.registration: true
    data.metadata: {with: [.json files]}
    cohort.population: {with: [acute and sub-acute stroke]}
    design.metrics: {with: [Dice Score, lesion count, F1-Score, volume difference]}
  panda:
    from: DIAGNijmegen/panda-challenge 2c13b53 README.md LICENSE
    challenge.website: https://panda.grand-challenge.org/
    task.modalities: [histopathology]
    task.body_regions: [prostate]
    access.context_limited: true
  conic:
    from: TissueImageAnalytics/CoNIC c1c4964 README.md
    task.problems: [segmentation, classification, regression]
    task.body_regions: [colon]
    design.metrics: {with: [panoptic quality, coefficient of determination]}
  tiger:
    from: awslabs/open-data-registry 1fd41203 datasets/tiger.yaml
    licences: [CC-BY-NC-4.0, no-commercial-use]
    challenge.website: https://tiger.grand-challenge.org
    task.modalities: [histopathology]
    task.body_regions: [breast]
    cohort.population: {with: [breast cancer]}
    access.url: {with: [tiger-training]}
    <<: &open {access.available: true, access.registration: false, access.approval: false, access.context_limited: false}
  rsna-pulmonary-embolism-detection:
    from: awslabs/open-data-registry 1fd41203 datasets/rsna-pulmonary-embolism-detection.yaml
    licences: [custom terms, no-commercial-use, research-only, no-redistribution]
    challenge.year: 2020
    challenge.website: https://www.kaggle.com/c/rsna-str-pulmonary-embolism-detection/
    task.problems: [detection]
    task.modalities: [CT]
    task.body_regions: [lung]
    data.centres: 5
    access.registration: true
    access.url: https://mira.rsna.org/dataset/2
  msd:
    from: awslabs/open-data-registry 1fd41203 datasets/msd.yaml
    licences: [CC-BY-SA-4.0, CC-BY-4.0]  # the name, and its link
    challenge.website: http://medicaldecathlon.com
    task.problems: [segmentation]
    task.modalities: [MRI, CT]
    task.body_regions: [liver, brain, lung, prostate, heart, pancreas, colon, vessels]
    access.url: {with: [msd-for-monai]}
    <<: *open
  AMOS:
    from: openmedlab/Awesome-Medical-Dataset 81da0ee resources/AMOS.md
    challenge.year: 2022
    challenge.website: https://amos22.grand-challenge.org/
    access.url: https://amos22.grand-challenge.org/Instructions/
    data.release_date: 2022-05
    task.problems: [segmentation]
    task.modalities: [CT, MRI]
    task.body_regions: [abdomen, liver, kidney, pancreas, prostate]
    splits.training: 240
    splits.validation: 120
    splits.test: 240
  SegRap2023:
    from: openmedlab/Awesome-Medical-Dataset 81da0ee resources/SegRap2023.md
    challenge.year: 2023
    challenge.venue: {with: [MICCAI]}
    challenge.website: https://segrap2023.grand-challenge.org/
    access.url: https://segrap2023.grand-challenge.org/dataset/
    data.release_date: 2023-04
    task.problems: [segmentation]
    task.modalities: [CT]
    task.body_regions: [head and neck]
    cohort.population: {with: [nasopharyngeal cancer patients]}
    splits.training: 120
    splits.validation: 20
    splits.test: 60
  RibFrac:
    from: openmedlab/Awesome-Medical-Dataset 81da0ee resources/RibFrac.md
    challenge.year: 2020
    challenge.website: https://ribfrac.grand-challenge.org/
    access.url: https://ribfrac.grand-challenge.org/dataset/
    data.release_date: 2020-06
    task.problems: [detection, classification, segmentation]
    task.modalities: [CT]
    task.body_regions: [chest, bone]
    splits.training: 420
    splits.validation: 80
    splits.test: 160

# First opened once the rules were finished.
unseen:
  monkey:
    from: awslabs/open-data-registry 1fd41203 datasets/monkey.yaml
    licences: [CC-BY-NC-SA-4.0, no-commercial-use]
    challenge.website: https://monkey.grand-challenge.org/
    task.problems: [detection, classification]
    task.modalities: [histopathology]
    task.body_regions: [kidney]
    data.centres: 4
    splits.training: 80
    cohort.population: {with: [kidney transplant]}
    access.url: {with: [monkey-training]}
    <<: *open
  stoic2021-training:
    from: awslabs/open-data-registry 1fd41203 datasets/stoic2021-training.yaml
    licences: [CC-BY-NC-4.0, no-commercial-use]
    challenge.year: 2021
    task.modalities: [CT]
    task.body_regions: [chest]
    data.countries: [France]
    data.patients: 10735
    splits.training: 2000
    cohort.population: {with: [suspected of being infected]}
    cohort.clinical_information: {with: [binary labels for COVID-19]}
    access.url: {with: [stoic2021-training]}
    <<: *open
  rsna-cervical-spine-fracture-detection:
    from: awslabs/open-data-registry 1fd41203 datasets/rsna-cervical-spine-fracture-detection.yaml
    licences: [custom terms, no-commercial-use, research-only, no-redistribution]
    task.problems: [detection]
    task.modalities: [CT]
    task.body_regions: [spine]
    data.centres: 12
    access.registration: true
    access.url: https://mira.rsna.org/dataset/4
  autopet:
    from: lab-midas/autoPET 468179b README.md LICENSE
    challenge.website: https://autopet.grand-challenge.org/
    task.problems: [segmentation]
    task.modalities: [PET, CT]
    task.body_regions: [whole body]
  flare21:
    from: JunMa11/FLARE2021 aad2cc2 README.md LICENSE
    challenge.venue: {with: [MICCAI]}
    task.problems: [segmentation]
    task.modalities: [CT, MRI]
    task.body_regions: [abdomen, liver, kidney, pancreas]
    design.metrics: {with: [DSC]}
  hecktor:
    from: voreille/hecktor 0117ff1 README.md LICENSE
    challenge.venue: {with: [MICCAI]}
    challenge.website: https://www.aicrowd.com/challenges/miccai-2021-hecktor
    challenge.submission_types: [results]
    task.problems: [segmentation, prediction]
    task.modalities: [CT]
    design.metrics: {with: [Hausdorff, concordance index]}
    design.missing_cases: {with: [non-concordant]}
  dentex:
    from: ibrahimethemhamamci/DENTEX 5483fcf README.md
    licences: [CC-BY-SA-4.0]
    challenge.year: 2023
    challenge.venue: {with: [MICCAI]}
    challenge.website: https://dentex.grand-challenge.org/
    access.url: https://huggingface.co/datasets/ibrahimhamamci/DENTEX
    access.available: true
    task.problems: [detection]
    task.modalities: [X-ray]
    task.body_regions: [teeth]
    data.centres: 3
    splits.training: 705
    splits.validation: 50
    splits.test: 250
    cohort.population: {with: [aged 12 and above]}
    cohort.eligibility: {with: [aged 12 and above]}
    cohort.selection: {with: [randomly selected]}
    annotation.protocol: {with: [FDI]}
  ToothFairy:
    from: openmedlab/Awesome-Medical-Dataset 81da0ee resources/ToothFairy.md
    challenge.year: 2023
    challenge.venue: {with: [MICCAI]}
    challenge.website: https://toothfairy.grand-challenge.org/toothfairy/
    access.url: https://ditto.ing.unimore.it/toothfairy/
    data.release_date: 2023-03
    task.problems: [segmentation]
    task.modalities: [cone-beam CT]
    task.body_regions: [Head]
    splits.training: 420
    splits.validation: 8
    splits.test: 15
  ATM22:
    from: openmedlab/Awesome-Medical-Dataset 81da0ee resources/ATM22.md
    challenge.year: 2022
    challenge.website: https://atm22.grand-challenge.org/
    access.url: https://atm22.grand-challenge.org/
    data.release_date: 2022-05
    task.problems: [segmentation]
    task.modalities: [CT]
    task.body_regions: [chest, lung]
    splits.training: 300
    splits.validation: 50
    splits.test: 150
  PENGWIN:
    from: openmedlab/Awesome-Medical-Dataset 81da0ee resources/PENGWIN.md
    challenge.year: 2024
    challenge.venue: {with: [MICCAI]}
    challenge.website: https://pengwin.grand-challenge.org/pengwin/
    access.url: https://pengwin.grand-challenge.org/data/
    data.release_date: 2024-07
    task.problems: [segmentation]
    task.modalities: [CT]
    task.body_regions: [abdomen, pelvis]
    splits.training: 100
