from pathlib import Path

import yaml

import evenhand


def test_the_citation_names_this_version():
    citation = yaml.safe_load((Path(__file__).parents[1] / "CITATION.cff").read_text("utf-8"))
    assert citation["version"] == evenhand.__version__
