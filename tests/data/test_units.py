"""Units in names and headings, and their spellings."""

from itertools import combinations, product

import polars as pl
import pytest

from ceptron import CeptronError, MLPRegressor
from ceptron.data.headings import Headings, conflict_of
from ceptron.data.units import are_one_unit, is_unit, unit_in, unit_of_values

ALIKE = [
    "°C|degC|deg C|Deg_C|C|℃|ºC|Celsius|[°C]|*C",
    "°F|degF|F|degrees Fahrenheit",
    "K|kelvin",
    "mg/L|mg/l|MG/L|mg L⁻¹|mg·l-1|mg per litre",
    "µg/L|ug/l|μg/L",
    "mg/kg|mg kg-1",
    "g/kg",
    "g/100g",
    "m/s2|m/s²|m/s^2|m s-2",
    "cm-1|1/cm|cm⁻¹",
    "hPa|mbar",
    "bar|Bar|BAR",
    "kPa|KPA|kilopascal",
    "MPa|N/mm2",
    "mPa",
    "mm|MM|millimetres",
    "mM",
    "s|sec|seconds",
    "ms|msec",
    "%|percent|wt%|% w/w",
    "vol%|% v/v",
    "g/mL|g/cm3",
]


def test_spellings_are_one_unit_and_other_units_are_not():
    groups = [own.split("|") for own in ALIKE]
    assert all(is_unit(one) for group in groups for one in group)
    assert [p for own in groups for p in combinations(own, 2) if not are_one_unit(*p)] == []
    across = (pair for one, other in combinations(groups, 2) for pair in product(one, other))
    assert [pair for pair in across if are_one_unit(*pair)] == []
    assert are_one_unit("Hazen units", "hazen_units") and not are_one_unit("Hazen", "EBC")


def test_a_name_gives_its_unit():
    found = {
        "temp (°C)": "°C",
        "RH [%]": "%",
        "temp_C": "C",
        "Temp in °F": "°F",
        "t / s": "s",
        "mass_kg": "kg",
        "dry mass, g": "g",
        "flow m3/h": "m3/h",
        "k (W/(m K))": "W/(m K)",
    }
    assert {name: unit_in(name).unit for name in found} == found
    words = "vitamin_C temp_min temp_in soil_Mg x_1 sales_us x_dt feature_A NO2 C6H6(GT) a,b"
    assert [one for one in [*words.split(), "grade (expert)"] if unit_in(one).unit] == []


def test_headings_conflict_only_if_they_cannot_mean_the_same():
    axes = ["Wavelength (nm)|nanometers|λ / nm", "Wavenumber|1/CM|Raman shift|cm⁻¹", "µm", "Pixel"]
    values = [
        "Abs|A|Absorbance (AU)|log(1/R)",
        "%T|T%|Transmission [%]",
        "%R|Reflectance (%)",
        "counts",
    ]
    for field, kinds in (("axis", axes), ("ordinate", values)):
        named = [
            (at, Headings(**{field: one})) for at, own in enumerate(kinds) for one in own.split("|")
        ]
        for (kind, one), (other_kind, other) in combinations(named, 2):
            assert bool(conflict_of(one, other)) == (kind != other_kind), (one, other)
    for silent in (Headings("Wavelength", "Transmittance"), Headings("x", "Sample 3"), Headings()):
        assert not conflict_of(silent, Headings("nm", "%T"))


@pytest.mark.parametrize(
    ("trained", "given", "units"),
    [
        ("t (°C)", "t (°F)", "°F.*°C"),
        ("mass_kg", "mass_g", " g,.* kg"),
        ("{} nm", "{} cm-1", "cm-1.*nm"),
    ],
)
def test_an_estimator_refuses_another_unit_in_a_name(trained, given, units, rng):
    def named(pattern):
        return list(dict.fromkeys(pattern.format(1000 + 5 * at) for at in range(10)))

    X = pl.DataFrame(rng.random((30, len(named(trained)))), named(trained), orient="row")
    model = MLPRegressor((), solver="lbfgs").fit(
        X, pl.Series("yield (g)", X[:, 0] + rng.random(30))
    )
    with pytest.raises(CeptronError, match=units) as caught:
        model.predict(X.rename(dict(zip(X.columns, named(given), strict=True))))
    assert caught.value.notice.code == "other unit"


def test_the_unit_of_a_position_is_not_that_of_the_values():
    for name in ("1000 nm", "X1100 nm", "4000 (cm-1)", "Abs 450 nm", "OD (600nm)", "loss at 60 °C"):
        assert unit_of_values(name) == ""
    own = {"co2_ppm": "ppm", "gas 1 (ppm)": "ppm", "rate [1/s]": "1/s", "fat (g/100g)": "g/100g"}
    assert {name: unit_of_values(name) for name in own} == own
