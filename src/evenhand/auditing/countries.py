"""Countries by name or code, with their continents, populations and outlines, from data packages."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from evenhand.auditing.card import Card
from evenhand.auditing.fields import items_of
from evenhand.core.words import name_key

POPULATION_SOURCE = "World Bank, 2019"

# Names in everyday use that neither package lists.
_ALIASES = {
    "korea": "KR",
    "england": "GB",
    "scotland": "GB",
    "wales": "GB",
    "northernireland": "GB",
    "prchina": "CN",
}


@dataclass(frozen=True)
class Country:
    code: str  # ISO 3166-1 alpha-2
    name: str
    continent: str
    population: int  # 0 where the World Bank gives no figure
    area: float = field(compare=False, repr=False)  # square kilometres
    centre: tuple[float, float] | None = field(compare=False, repr=False)  # latitude, longitude
    outline: dict[str, Any] | None = field(compare=False, repr=False)  # a GeoJSON geometry


@cache
def all_countries() -> dict[str, Country]:
    import pycountry
    from pypopulation import get_population  # type: ignore[import-untyped]

    countries = {}
    for listed in sorted(pycountry.countries, key=lambda country: country.alpha_2):
        facts = _facts()[listed.alpha_2]
        continent = facts.get("region") or "Antarctica"
        if continent == "Americas":
            continent = (
                "South America" if facts.get("intermediateregion") == "South America" else "North America"
            )
        features = (facts.get("geoJSON") or {}).get("features")
        countries[listed.alpha_2] = Country(
            listed.alpha_2,
            facts["name"],
            continent,
            get_population(listed.alpha_2) or 0,
            facts.get("area") or 0,
            (facts["latlng"][0], facts["latlng"][1]) if facts.get("latlng") else None,
            features[0]["geometry"] if features else None,
        )
    return countries


@lru_cache(maxsize=4096)
def find_country(text: str) -> Country | None:
    return all_countries().get(_codes().get(_key(text), ""))


def card_countries(card: Card) -> tuple[list[Country], list[str]]:
    """The countries that a card names, each once, and the names that are not countries."""
    found: list[Country] = []
    unknown = []
    for name in items_of(card.data.countries):
        for part in [name] if find_country(name) else re.split(r",|/", name):
            pieces = [part] if find_country(part) else re.split(r"\band\b|&", part)
            for piece in filter(str.strip, pieces):
                if country := find_country(piece):
                    found.append(country)
                else:
                    unknown.append(piece.strip())
    return list(dict.fromkeys(found)), unknown


@cache
def world_population() -> int:
    return sum(country.population for country in all_countries().values())


def continent_shares() -> dict[str, float]:
    """Each inhabited continent's share of the world's people, largest first."""
    people = Counter[str]()
    for country in all_countries().values():
        people[country.continent] += country.population
    return {continent: count / world_population() for continent, count in people.most_common() if count}


@cache
def _facts() -> dict[str, Any]:
    from countryinfo import CountryInfo

    # Territories share their country's code; the entry with a numeric code is the country's own.
    entries: list[Any] = sorted(
        CountryInfo.all().values(), key=lambda entry: "numeric" in (entry.get("ISO") or {})
    )
    return {(entry.get("ISO") or {}).get("alpha2", ""): entry for entry in entries}


@cache
def _codes() -> dict[str, str]:
    import pycountry

    codes = dict(_ALIASES)
    for code in all_countries():
        facts = _facts()[code]
        for name in (
            *(facts.get("translations") or {}).values(),
            facts.get("nativeName"),
            *facts.get("altSpellings", ()),
        ):
            codes.setdefault(_key(name or ""), code)
    codes |= {_key(country.name): code for code, country in all_countries().items()}
    for listed in pycountry.countries:
        for attribute in ("name", "official_name", "common_name", "alpha_3", "alpha_2"):
            codes[_key(getattr(listed, attribute, listed.name))] = listed.alpha_2
    codes.pop("", None)
    return codes


def _key(name: str) -> str:
    plain = "".join(
        letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter)
    )
    return name_key(re.sub(r"(?i)^\s*the\s", "", plain))
