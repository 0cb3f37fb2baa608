"""Whether medspaCy's default ConText and section rules find an affirmed tumour word in each report.

Runs in an environment of its own. Reads {"words": [...], "texts": [...], "timed": [...]} and prints JSON.
"""

import json
import sys
import time

import medspacy
from loguru import logger
from medspacy.ner import TargetRule

_PREAMBLE = ("family_history", "past_medical_history", "history_of_present_illness", "reason_for_examination")


def has_tumour(document):
    return any(
        not (own.is_negated or own.is_historical or own.is_family or own.is_hypothetical)
        and own.section_category not in _PREAMBLE
        for own in (entity._ for entity in document.ents)
    )


if __name__ == "__main__":
    logger.remove()
    job = json.load(sys.stdin)
    pipeline = medspacy.load()
    pipeline.add_pipe("medspacy_sectionizer")
    pipeline.get_pipe("medspacy_target_matcher").add([TargetRule(words, "TUMOUR") for words in job["words"]])
    found = [has_tumour(pipeline(text)) for text in job["texts"]]
    start = time.process_time()
    list(pipeline.pipe(job["timed"]))
    print(json.dumps({"found": found, "seconds": time.process_time() - start}))
