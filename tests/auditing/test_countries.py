import pycountry
import pytest

from evenhand.auditing.countries import card_countries, continent_shares, find_country


def test_every_iso_name_and_code_finds_its_country():
    for listed in pycountry.countries:
        assert {find_country(text).code for text in (listed.name, listed.alpha_2, listed.alpha_3)} == {
            listed.alpha_2
        }


def test_lists_as_people_type_them(card):
    names = [
        "U.S.A., the Netherlands and UK",
        "Korea, Republic of",
        "Bosnia and Herzegovina",
        "Turkey",
        "USA",
        "Mars",
    ]
    found, unknown = card_countries(card(data={"countries": names}))
    assert ([country.code for country in found], unknown) == (["US", "NL", "GB", "KR", "BA", "TR"], ["Mars"])


def test_continents_hold_everyone():
    shares = continent_shares()
    assert sum(shares.values()) == pytest.approx(1)
    assert list(shares) == ["Asia", "Africa", "Europe", "North America", "South America", "Oceania"]
