"""A quantity with its unit, and whether another one bears it out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

AMOUNT, YEAR, DATE, WEEKDAY, TIME = "amount", "year", "date", "weekday", "time"

# For each dimension, the names of each unit and its size. Currencies have no size, since no rate is fixed.
# An underscore stands for a space, a hyphen or neither.
_MEASURES: dict[str, dict[str, float]] = {
    "length": {
        "mm millimetre millimeter": 1e-3, "cm centimetre centimeter": 1e-2, "m metre meter": 1,
        "km kilometre kilometer": 1e3, "inch inches": 0.0254, "ft foot feet": 0.3048, "yard": 0.9144,
        "mi mile": 1609.34, "megametre megameter": 1e6,
    },
    "mass": {
        "mcg µg μg microgram": 1e-6, "mg milligram": 1e-3, "g gram": 1, "kg kilo kilogram": 1e3,
        "ton tonne metric_ton metric_tonne": 1e6, "oz ounce": 28.35, "lb pound": 453.6,
    },
    "volume": {
        "ml millilitre milliliter": 1e-3, "l litre liter": 1, "gallon": 3.785, "tsp teaspoon": 0.004929,
        "tbsp tablespoon": 0.014787, "fl_oz fl._oz fluid_ounce": 0.029574, "cup": 0.23659,
    },
    "duration": {
        "ms millisecond": 1e-3, "sec second": 1, "min minute": 60, "h hr hour": 3600, "day": 86_400, "week": 604_800,
        "month": 2_629_800, "yr year": 31_557_600, "decade": 315_576_000,
    },
    "data": {
        "kb kilobyte": 1e3, "mb megabyte": 1e6, "gb gigabyte": 1e9, "tb terabyte": 1e12, "bit": 1 / 8,
        "kbit kilobit": 1e3 / 8, "mbit megabit": 1e6 / 8, "gbit gigabit": 1e9 / 8, "tbit terabit": 1e12 / 8,
    },
    "area": {"acre": 4047, "ha hectare": 1e4},
    "energy": {
        "milliwatt_hour": 1e-6, "wh watt_hour": 1e-3, "kwh kw_h kilowatt_hour": 1, "mwh megawatt_hour": 1e3,
        "gwh gigawatt_hour": 1e6,
    },
    "power": {"milliwatt": 1e-3, "w watt": 1, "kw kilowatt": 1e3, "mw megawatt": 1e6, "gw gigawatt": 1e9},
    "voltage": {"millivolt": 1e-3, "volt": 1, "kv kilovolt": 1e3, "megavolt": 1e6},
    "current": {"milliamp milliampere": 1e-3, "amp ampere": 1},
    "frequency": {"millihertz": 1e-3, "hz hertz": 1, "khz kilohertz": 1e3, "mhz megahertz": 1e6, "ghz gigahertz": 1e9},
    "speed": {"km/h kph kmh kmph": 1, "mph m.p.h mi/h": 1.609, "m/s m/sec": 3.6},
    "temperature": {"°c °_c celsius centigrade": math.nan, "°f °_f fahrenheit": math.nan},
    "money": dict.fromkeys(
        ["$ usd dollar", "€ eur euro", "£ gbp pound_sterling pounds_sterling", "¥ yen", "cent ¢ euro_cent", "pence"],
        math.nan,
    ),
    "share": {"% per_cent percentage percentage_point": 1, "basis_point": 0.01},
}  # fmt: skip
# What a symbol may mean in English, likeliest first. One that is not listed in its own case is looked up in lower case.
_SYMBOLS = {
    "mW": "milliwatt", "MW": "mw", "mw": "mw milliwatt", "mWh": "milliwatthour", "MWh": "mwh",
    "mwh": "mwh milliwatthour", "mV": "millivolt", "MV": "megavolt", "mv": "millivolt megavolt", "mHz": "millihertz",
    "Mb": "mbit", "MB": "mb", "mb": "mb mbit", "Gb": "gbit", "GB": "gb", "gb": "gb gbit", "Tb": "tbit", "TB": "tb",
    "tb": "tb tbit", "KB": "kb", "kB": "kb", "kb": "kb kbit", "Mm": "megametre", "mA": "milliamp", "A": "amp",
    "V": "volt", "s": "sec", "G": "g gb ghz", "C": "°c", "F": "°f", "c": "cent °c cup", "p": "pence", "pp": "%",
    "bp": "basispoint", "bps": "basispoint bit", "pound": "lb £", "pounds": "lb £", "oz": "oz floz",
    "ounce": "oz floz", "ounces": "oz floz",
}  # fmt: skip
_HUNDREDTHS = {("cent", "$"), ("cent", "€"), ("pence", "£")}
_CONVERSION_SLACK = 0.02  # a converted measure is rounded: 50 mph is given as 80 km/h


@dataclass(frozen=True)
class Unit:
    dimension: str
    name: str
    size: float


_NAMED = {
    name + plural: Unit(dimension, names.split()[0].replace("_", ""), size)
    for dimension, units in _MEASURES.items()
    for names, size in units.items()
    for name in names.split()
    for plural in (("", "s") if len(name) > 1 else ("",))
}
UNITS = {name.replace("_", ""): unit for name, unit in _NAMED.items()}
CENTURY = Unit("order", "century", 1)
CURRENCY_SIGNS = {sign: UNITS[sign] for sign in ("$", "€", "£", "¥", "usd", "eur", "gbp")}


def english_units() -> Iterator[tuple[str, list[Unit]]]:
    """Each English symbol and name, with the units that it may stand for, likeliest first."""
    for symbol, meanings in _SYMBOLS.items():
        yield symbol, [UNITS[meaning] for meaning in meanings.split()]
    for name, unit in _NAMED.items():
        yield from ((name.replace("_", gap), [unit]) for gap in (" ", "-", ""))


def converted(value: float, unit: Unit, target: Unit) -> float:
    """The value in the target unit, or NaN if there is no fixed rate between the two."""
    names = (unit.name, target.name)
    if unit.name == target.name or set(names) == {"£", "lb"}:  # many languages have one word for both pounds
        return value
    if unit.dimension != target.dimension:
        return math.nan
    if unit.dimension == "temperature":
        return value * 1.8 + 32 if target.name == "°f" else (value - 32) / 1.8
    if {names, names[::-1]} & _HUNDREDTHS:
        return value / 100 if names in _HUNDREDTHS else value * 100
    return value * unit.size / target.size


@dataclass(frozen=True)
class Quantity:
    kind: str
    start: int
    end: int  # with its unit
    value: float = 0  # minutes for a time
    slack: float = 0  # how far a value may lie from this one and still be meant by it
    side: int = 0  # 1 for "more than" or "after", -1 for "less than" or "before"
    unit: Unit | None = None
    counts: frozenset[str] = frozenset()  # the stems of what is counted, as in "15 seats" or "seats: 15"
    date: tuple[int | None, int | None, int | None] = (None, None, None)  # year, month, day
    scale: int = 0  # the million of "5 million"
    per: Unit | None = None  # the second unit in "$49 per month" or "10 mg/kg"
    is_partly_read: bool = False  # its unit may go on, as in "5 litres/100 km", or be none, as in "Table 2A"
    needs_unit: bool = False  # a reading that no bare number matches, as the metres of "100m people"
    ends_range: bool = False
    is_part: bool = False  # of a longer one, as both halves of "1 hour 30 minutes" are
    is_implied: bool = False  # it is not written, as Tuesday is not in "Monday to Friday"
    other_readings: tuple["Quantity", ...] = ()  # of an ambiguous form, as "3,142" is in German

    def fits(self, other: "Quantity") -> bool:
        """Whether `other`, from the evidence, bears this one out, in any reading of either."""
        if self.other_readings or other.other_readings:
            return any(ours.fits_as_read(theirs) for ours in self.readings for theirs in other.readings)
        return self.fits_as_read(other)

    @property
    def readings(self) -> tuple["Quantity", ...]:
        return (self, *self.other_readings)

    def or_else(self, *others: "Quantity") -> "Quantity":
        readings = [replace(own, other_readings=()) for other in others for own in other.readings]
        return replace(self, other_readings=(*self.other_readings, *readings))

    def fits_as_read(self, other: "Quantity") -> bool:
        """With the likeliest reading of each."""
        if (self.needs_unit and not other.unit) or (other.needs_unit and not self.unit):
            return False
        if (self.ends_range and other.is_implied) or (self.side and other.is_part and not self.is_part):
            return False
        if self.kind == DATE and not self.side:
            has_finest_part = other.date[2 if self.date[2] else 1] is not None  # a source often leaves out the year
            return has_finest_part and not self._differs_in_date(other)
        if self.kind in (DATE, YEAR):
            is_year = other.kind in (DATE, YEAR) or (other.kind == AMOUNT and not self.side)
            return is_year and self._allows(other.value, self.slack)
        if self.kind != other.kind:
            return self.kind == AMOUNT and other.kind == YEAR and self.value == other.value
        if self.kind == TIME:  # without "am" or "pm", either half of the day may be meant
            either_half = self.slack or other.slack
            return self._allows(other.value, 0) or bool(either_half and (self.value - other.value) % 720 == 0)
        if self.unit and other.unit:
            value = converted(other.value, other.unit, self.unit)
            if self.per and other.per:
                value *= converted(1, self.per, other.per)
            is_exact = value == other.value or self.unit.dimension in ("money", "share")
            rounding = max(_CONVERSION_SLACK * abs(self.value), self.unit.dimension == "temperature")
            return self._allows(value, self.slack if is_exact else max(self.slack, rounding))
        if self.value != other.value and not self.is_comparable(other) and (self.side or self.unit or other.unit):
            return False
        return self._allows(other.value, self.slack)

    def is_comparable(self, other: "Quantity") -> bool:
        """Whether the two measure the same kind of thing, so that a difference between them is a mistake."""
        if self.kind in (DATE, YEAR):
            return self._differs_in_date(other)
        if self.kind != AMOUNT or other.kind != AMOUNT:
            return self.kind == other.kind
        if self.unit and other.unit:
            return self.unit.dimension == other.unit.dimension or self.value == other.value
        return bool(self.counts & other.counts)

    def differs_in_unit(self, other: "Quantity") -> bool:
        """Whether the same number is certainly in another unit: never if either unit may have been cut short."""
        if not (self.unit and other.unit) or self.is_partly_read or other.is_partly_read:
            return False
        dimensions = {self.unit.dimension, other.unit.dimension}
        may_go_on = bool(self.per) != bool(other.per) or dimensions == {"length", "area"}
        return self.value == other.value and not (may_go_on or self.fits(other) or other.fits(self))

    def _differs_in_date(self, other: "Quantity") -> bool:
        return any(ours and theirs and ours != theirs for ours, theirs in zip(self.date, other.date, strict=True))

    def _allows(self, value: float, slack: float) -> bool:
        return abs(value - self.value) <= slack + 1e-9 * abs(value) or (value - self.value) * self.side > 0


def inside(first: Quantity, second: Quantity) -> Iterator[Quantity]:
    """The days of "Monday to Friday", and the months of "June to September"."""
    whole = replace(first, end=second.end, is_implied=True)
    if first.kind == second.kind == WEEKDAY:
        for step in range(1, int(second.value - first.value) % 7):
            yield replace(whole, value=(first.value + step) % 7)
    elif first.date[1] and second.date[1]:
        for step in range(1, (second.date[1] - first.date[1]) % 12):
            yield replace(whole, date=(None, (first.date[1] + step - 1) % 12 + 1, None))
