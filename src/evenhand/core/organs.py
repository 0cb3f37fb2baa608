"""The organs, and the English words for each: `a|b` are alternatives, and `a+s` has an optional ending."""

import re

ORGAN_WORDS = {
    "pancreas": "pancreas, pancreatic, uncinate, uncinate process",
    "liver": "liver, hepatic, intrahepatic, hepatis, caudate lobe",
    "kidney": "kidney+s, renal, interpolar",
    "lung": "lung+s, pulmonary, lingula+r, rul, rml, rll, lul, lll, upper|middle|lower lobe+s",
    "colon": "colon, colonic, colorectal, sigmoid, rectosigmoid, cecum|caecum|cecal|caecal, "
    "hepatic|splenic flexure, large bowel",
    "rectum": "rectum, rectal",
    "stomach": "stomach, gastric",
    "oesophagus": "esophagus|oesophagus|esophageal|oesophageal",
    "small bowel": "small bowel|intestine, duodenum|duodenal, jejunum|jejunal, ileum|ileal",
    "spleen": "spleen, splenic",
    "gallbladder": "gallbladder, gall bladder",
    "bile duct": "ampulla|ampullary|periampullary",
    "adrenal": "adrenal+s, suprarenal",
    "bladder": "bladder",
    "prostate": "prostate, prostatic, peripheral|transition|transitional zone",
    "uterus": "uterus, uterine, endometrial",
    "cervix": "cervix, uterine cervix",
    "ovary": "ovary, ovaries, ovarian, adnexa+l",
    "testis": "testis, testicle, testicular",
    "breast": "breast+s, mammary",
    "brain": "brain, cerebral, intracranial, cerebellum|cerebellar, frontal|parietal|temporal|occipital lobe+s, "
    "thalamus|thalamic, pons, brainstem, basal ganglia, corpus callosum, pituitary, frontoparietal|frontotemporal",
    "thyroid": "thyroid",
    "head and neck": "pharynx|pharyngeal, nasopharynx|nasopharyngeal, oropharynx|oropharyngeal, hypopharynx, "
    "larynx|laryngeal, tongue, tonsil+s|tonsillar, parotid, submandibular, vocal cord+s, maxillary sinus",
    "mediastinum": "mediastinum, mediastinal, thymus, thymic",
    "pleura": "pleura+l",
    "peritoneum": "peritoneum, peritoneal, omentum|omental, mesentery|mesenteric",
    "retroperitoneum": "retroperitoneum, retroperitoneal",
    "bone": "bone+s, bony, osseous, skeletal, vertebra+e+l, spine, rib+s, femur|femoral_head, humerus, sacrum, "
    "sternum, scapula, skull, ilium|iliac_wing|iliac_bone, tibia, clavicle",
    "soft tissue": "subcutaneous, intramuscular, muscle, abdominal|chest wall, thigh, buttock",
}
ORGANS = tuple(ORGAN_WORDS)


def organ_in_name(name: str) -> str:
    """The one organ that a name such as "pancreatic_tumor" or "KidneyLeft" speaks of; empty if none or several."""
    text = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    spans = {}
    for organ, phrases in ORGAN_WORDS.items():
        for phrase in phrases.split(","):
            slots = (re.sub(r"\+(\w+)", r"(?:\1)?", slot).replace("_", " ") for slot in phrase.split())
            if match := re.search(r"\b" + " ".join(f"(?:{slot})" for slot in slots) + r"\b", text):
                spans[match.span()] = organ
    # "Gall bladder" holds the name of another organ.
    found = {
        organ
        for span, organ in spans.items()
        if not any(other != span and other[0] <= span[0] and span[1] <= other[1] for other in spans)
    }
    return found.pop() if len(found) == 1 else ""
