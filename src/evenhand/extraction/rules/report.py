"""All the rules, on one report."""

from collections.abc import Sequence

from evenhand.extraction.attributes import AttributeSpec
from evenhand.extraction.claims import Claim
from evenhand.extraction.rules.custom import custom_claims
from evenhand.extraction.rules.layout import beyond_the_rules, with_lists
from evenhand.extraction.rules.patient import patient_claims
from evenhand.extraction.rules.protocol import protocol_claims
from evenhand.extraction.rules.sentences import is_an_instruction, split_sentences
from evenhand.extraction.rules.tumours import tumour_claims


def read_by_rules(report: str, custom: Sequence[AttributeSpec] = ()) -> list[Claim]:
    """Everything that the report states. An attribute that it states in two ways has two claims."""
    sentences = [sentence for sentence in split_sentences(report) if not is_an_instruction(sentence.text)]
    sentences = list(with_lists(report, sentences))
    beyond = beyond_the_rules(report, sentences)
    return [
        *patient_claims(sentences),
        *(
            [Claim("tumour_present", None, beyond[0], doubt=beyond[1])]
            if beyond
            else tumour_claims(sentences)
        ),
        *protocol_claims(sentences),
        *custom_claims(sentences, custom),
    ]
