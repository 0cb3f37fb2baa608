"""The review's published figures for challenges held from 2018 to 2023. Shares are of tasks."""

REVIEW = 'the review "Medical Imaging AI Competitions Lack Fairness" (challenges of 2018 to 2023)'
REVIEW_CITATION = "Medical Imaging AI Competitions Lack Fairness: a review of 241 challenges, 2018 to 2023."
TASKS, TASKS_WITH_TERMS = 458, 398
FREE_OF_PROBLEMS = 0.20  # of TASKS_WITH_TERMS

# A task can have several of each.
COUNTRIES = {"US": 0.70, "CN": 0.16, "DE": 0.13, "NL": 0.10, "GB": 0.10}
CONTINENTS = {"Oceania": 0.024, "South America": 0.013, "Africa": 0.010}
PROBLEMS = {"segmentation": 0.39, "classification": 0.21, "detection": 0.13}
MODALITIES = {"MRI": 0.35, "CT": 0.21, "endoscopy": 0.13, "histopathology": 0.11}
BODY_REGIONS = {"brain": 0.30, "eye": 0.10, "colon": 0.10, "lung": 0.09}

CLINICAL_USE = {"ultrasound": 495, "CT": 428, "MRI": 139}
CLINICAL_USE_SOURCE = (
    "examinations per 1,000 person-years among older US adults in 2016, as the review cites them"
)

MEDIANS = {
    "splits.training": 288,
    "splits.validation": 80,
    "splits.test": 102,
    "data.centres": 1,
    "data.devices": 2,
    "annotation.annotators": 3,
    "annotation.annotators_per_case": 2,
}
ACCESS = {"available": 0.81, "registration": 0.38, "approval": 0.20, "context_limited": 0.09}
LICENCE_GROUPS = {"Creative Commons": 0.51, "modified or combined": 0.19, "custom": 0.29}
LICENCE_FAMILIES = {"CC BY": 0.18, "CC BY-NC-SA": 0.18, "CC BY-NC-ND": 0.15, "CC BY-NC": 0.11}
PROMISE_KEPT = 0.40
AGE_PARTIAL = 0.26
MEDIAN_STARS = 3
LOW_STARS, LOW_STARS_SHARE = 2.5, 0.46  # the share with at most that many
