"""The check on a model's answers, in six languages.

A scripted server answers for synthetic reports in English, German, Spanish, French, Italian and Chinese, with seeded
sizes, units and decimal marks; a third are worded by LI-RADS or PI-RADS. It says yes to every second question, so
what is refused is refused without any help from the model. The exception is a true quotation of another
finding's size, which only the second question can catch: there the server answers truthfully, and the figure shows
no more than that the question is asked and obeyed. The templates were written with the check in view.
"""

import random

import polars as pl

import evenhand
from benchmarks.harness import Figure
from benchmarks.labelled_reports import share_text
from benchmarks.scripted_server import completion, scripted_server

# The patient; a pancreatic tumour; one worded by a category; a cyst; and the words for cm and mm.
LANGUAGES = {
    "en": (
        "A {}-year-old woman.",
        "Mass in the pancreatic head, {}.",
        "Liver observation of {}, LR-5.",
        "Renal cyst, {}.",
        "cm",
        "millimetres",
    ),
    "de": (
        "{}-jährige Patientin.",
        "Im Pankreaskopf ein ca. {} großer Tumor.",
        "Prostataherd von {}, PI-RADS 5.",
        "Nierenzyste von {}.",
        "Zentimeter",
        "mm",
    ),
    "es": (
        "Mujer de {} años.",
        "Masa de {} en la cabeza del páncreas.",
        "Observación hepática de {}, LR-5.",
        "Quiste renal de {}.",
        "centímetros",
        "mm",
    ),
    "fr": (
        "Femme de {} ans.",
        "Masse de la tête du pancréas mesurant {}.",
        "Lésion prostatique de {}, PI-RADS 4.",
        "Kyste rénal de {}.",
        "cm",
        "millimètres",
    ),
    "it": (
        "Donna di {} anni.",
        "Neoplasia della testa del pancreas di {}.",
        "Nodulo epatico di {}, LI-RADS 5.",
        "Cisti renale di {}.",
        "cm",
        "millimetri",
    ),
    "zh": (
        "女，{}岁。",
        "胰头部见约{}低密度肿块，考虑胰腺癌。",
        "肝S8见{}结节，LR-5。",
        "左肾囊肿，直径约{}。",
        "厘米",
        "毫米",
    ),
}
CHECKED = ("age", "tumour_present", "tumour_size_mm", "tumour_organ")


def _measurement(rng, language, sides):
    in_cm, spelt = rng.random() < 0.5, LANGUAGES[language][4:]
    unit = rng.choice(["cm", spelt[0]] if in_cm else ["mm", spelt[1]])
    mark, gap = ("." if language in ("en", "zh") else ","), rng.choice(["", " ", "\u00a0"])
    numbers = [f"{side / 10:.1f}".replace(".", mark) if in_cm else str(side) for side in sides]
    each = gap + unit if len(unit) == 2 and rng.random() < 0.3 else ""
    return (each + rng.choice([" x ", "×", "x", "*"])).join(numbers) + gap + unit


def report(rng, language):
    """The text, the right answer, and wrong ones by kind."""
    patient, tumour, category, cyst = LANGUAGES[language][:4]
    age, size = rng.randint(30, 89), rng.randint(12, 79)
    sides = [size, *rng.sample(range(6, size), rng.randint(0, 2))]
    shorter = min(sides) if len(sides) > 1 else size + 1
    rng.shuffle(sides)
    wording = category if rng.random() < 1 / 3 else tumour
    organ = "pancreas" if wording is tumour else "prostate" if "PI-" in wording else "liver"
    written, cyst_size = _measurement(rng, language, sides), size + rng.randint(2, 9)
    sentences = [patient.format(age), wording.format(written), cyst.format(f"{cyst_size} mm")]
    quotes = [sentences[0], sentences[1], rng.choice([written, sentences[1]]), sentences[1]]
    right = dict(zip(CHECKED, zip(quotes, (age, True, size, organ), strict=True), strict=True))
    other = LANGUAGES[rng.choice([name for name in LANGUAGES if name != language])]
    invented = rng.choice([other[1].format(written), wording.format(f"{size + 100} mm")])
    wrong = {
        "invented quotations": {
            "age": (patient.format(age + 1), age + 1),
            "tumour_size_mm": (invented, size if written in invented else size + 100),
        },
        "wrong numbers": {
            "age": (quotes[0], age + rng.choice([-10, -1, 1, 10])),
            "tumour_size_mm": (quotes[2], rng.choice([size / 10, size * 10, size + 1, shorter])),
        },
        "sizes of another finding": {"tumour_size_mm": (sentences[2], cyst_size)},
    }
    return rng.choice([" ", "\n"]).join(sentences), right, wrong


def kept(scripts, verdict=lambda statement: "yes"):
    """The values that `extract` takes from the model, when it answers each text with its script."""

    def respond(request):
        if isinstance(data := request["data"], dict):
            return completion({"answer": verdict(data["statement"])})
        return completion(
            {name: {"quote": quote, "value": value} for name, (quote, value) in scripts[data].items()}
        )

    table = pl.DataFrame({"case": map(str, range(len(scripts))), "text": list(scripts)})
    with scripted_server(respond) as (url, _):
        evidence = evenhand.extract(table, endpoint=url, model="scripted").evidence
    return evidence.filter(method="model")


def measure(count):
    """For each kind of answer and each language: how many were dealt with rightly, and of how many."""
    rng = random.Random(0)
    reports = [(language, *report(rng, language)) for language in LANGUAGES for _ in range(count)]
    reports = list({text: (language, text, *answers) for language, text, *answers in reports}.values())
    outcomes = {}
    for kind in ("right answers", *reports[0][3]):
        scripts = {text: right | wrong.get(kind, {}) for _, text, right, wrong in reports}
        doubts_sizes = kind == "sizes of another finding"
        found = kept(
            scripts, lambda statement, no=doubts_sizes: "no" if no and "diameter" in statement else "yes"
        )
        values = {(int(case), name): value for case, name, value, *_ in found.rows()}
        for at, (language, _, right, wrong) in enumerate(reports):
            for name, (_, value) in wrong.get(kind, right).items():
                is_kept = values.get((at, name)) == str(value).lower()
                is_good = (at, name) not in values if kind in wrong else is_kept
                outcomes.setdefault(kind, {}).setdefault(language, []).append(is_good)
    return outcomes


def run():
    figures = []
    for kind, by_language in measure(100).items():
        good = [one for outcomes in by_language.values() for one in outcomes]
        worst = min(sum(outcomes) / len(outcomes) for outcomes in by_language.values())
        what = f"{kind.capitalize()} {'kept' if kind == 'right answers' else 'refused'}"
        measured = f"{share_text(sum(good), len(good))}; {worst:.1%} in the worst language"
        figures.append(Figure(what, measured, "98%", worst >= 0.98))
    return figures
