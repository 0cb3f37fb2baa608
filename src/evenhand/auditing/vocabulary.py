"""The usual names of tasks, modalities, body regions and so on, each with its other spellings."""

from collections.abc import Iterable

from evenhand.core.words import name_key

Vocabulary = dict[str, tuple[str, ...]]

PROBLEMS: Vocabulary = {
    "segmentation": ("semantic segmentation", "instance segmentation", "image segmentation"),
    "classification": ("image classification",),
    "detection": ("object detection",),
    "localisation": ("localization", "landmark detection"),
    "registration": (),
    "reconstruction": (),
    "regression": (),
    "prediction": ("outcome prediction", "survival prediction"),
    "synthesis": ("image synthesis", "generation"),
    "tracking": (),
    "denoising": (),
    "retrieval": (),
    "report generation": (),
}

MODALITIES: Vocabulary = {
    "MRI": ("MR", "magnetic resonance", "magnetic resonance imaging", "mpMRI", "fMRI", "MRA"),
    "CT": ("computed tomography", "CTA", "CECT"),
    "ultrasound": ("US", "sonography", "echocardiography", "ultrasonography"),
    "X-ray": ("radiography", "radiograph", "CXR"),
    "mammography": ("mammogram",),
    "PET": ("positron emission tomography",),
    "SPECT": (),
    "cone-beam CT": ("CBCT",),
    "angiography": (),
    "fluoroscopy": (),
    "endoscopy": ("colonoscopy", "laparoscopy"),
    "histopathology": ("histology", "pathology", "WSI", "whole-slide imaging"),
    "microscopy": (),
    "OCT": ("optical coherence tomography",),
    "fundus photography": ("fundus",),
    "dermoscopy": ("dermatoscopy",),
    "photography": (),
    "video": (),
}

BODY_REGIONS: Vocabulary = {
    "brain": (),
    "head and neck": ("head & neck",),
    "eye": ("eyes", "retina"),
    "teeth": ("tooth", "dental"),
    "chest": ("thorax",),
    "lung": ("lungs",),
    "heart": ("cardiac",),
    "breast": ("breasts",),
    "abdomen": ("abdominal",),
    "liver": (),
    "pancreas": (),
    "kidney": ("kidneys",),
    "colon": ("large intestine",),
    "pelvis": (),
    "prostate": (),
    "spine": (),
    "bone": ("bones", "skeleton"),
    "vessels": ("blood vessels", "vascular"),
    "skin": (),
    "fetus": ("foetus", "fetal", "foetal"),
    "whole body": (),
}

SUBMISSION_TYPES: Vocabulary = {
    "results": ("predictions", "result files"),
    "container": ("docker", "docker container", "algorithm"),
    "code": ("source code",),
    "api": (),
    "on-site": (),
}

AWARDS: Vocabulary = {
    "money": ("cash", "monetary", "prize money"),
    "certificate": ("certificates",),
    "hardware": ("gpu",),
    "computing credits": ("cloud credits",),
    "co-authorship": ("authorship",),
    "travel": ("travel grant",),
    "none": ("no award",),
}

EXTRA_TERMS: Vocabulary = {
    "no-commercial-use": ("non-commercial", "no commercial", "non-commercial use only", "NC"),
    "no-redistribution": ("no sharing", "no distribution"),
    "no-derivatives": ("no derivative works", "no modification", "ND"),
    "research-only": ("research use only", "academic use only"),
    "challenge-only": ("challenge use only",),
    "no-training": ("no AI training",),
    "permission-required": (),
    "limited-purpose": (),
    "limited-context": (),
    "further-duties": (),
    "share-alike": ("SA",),
    "attribution": ("citation", "citation required"),
    "no-reidentification": (),
}


def usual_names(terms: Vocabulary) -> dict[str, str]:
    """By the `name_key` of each spelling."""
    return {name_key(spelling): term for term, others in terms.items() for spelling in (term, *others)}


def known_terms(names: Iterable[str], terms: Vocabulary) -> list[str]:
    usual = usual_names(terms)
    return list(dict.fromkeys(usual[name_key(name)] for name in names if name_key(name) in usual))
