"""`evenhand extract` and `evenhand try-model`."""

from pathlib import Path

from evenhand.core.errors import InputError
from evenhand.core.options import option
from evenhand.extraction import verb
from evenhand.files.folder import PRIVATE_FOLDER
from evenhand.terminal.commands import DEFAULT_OUT, Call, Out, command, delivered

_SAMPLE = Path(__file__).with_name("sample")


@command(verb.extract, without=["cache"])
def extract(call: Call, *, out: Out = DEFAULT_OUT) -> None:
    cache = out / PRIVATE_FOLDER / "cache" if call.keywords.get("endpoint") else None
    delivered(lambda: call(cache=cache), out)


@command(
    verb.extract,
    positional=False,
    without=["reports", "cache", "prefer", "attributes", "review", "labels", "columns", "ignore"],
)
def try_model(call: Call, *, out: Out = DEFAULT_OUT) -> None:
    if not call.keywords.get("endpoint"):
        raise InputError(f"Name the model with {option('endpoint', 'URL')} and {option('model', 'NAME')}.")
    cache = out / PRIVATE_FOLDER / "cache"
    delivered(lambda: call(_SAMPLE / "reports.csv", labels=_SAMPLE / "labels.csv", cache=cache), out)


try_model.__doc__ = "Measure a language model on 30 synthetic, model-labelled reports in six languages."
