"""A quantity with its unit, and whether another one bears it out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

AMOUNT, YEAR, DATE, WEEKDAY, TIME = "amount", "year", "date", "weekday", "time"

# For each dimension, the names of each unit and its size. Currencies have no size, since no rate is fixed.
_MEASURES: dict[str, dict[str, float]] = {
    "length": {
        "mm millimetre millimeter": 1e-3, "cm centimetre centimeter": 1e-2, "m metre meter": 1,
        "km kilometre kilometer": 1e3, "inch inches": 0.0254, "ft foot feet": 0.3048, "yard": 0.9144,
        "mi mile": 1609.34,
    },
    "mass": {
        "mcg µg μg microgram": 1e-6, "mg milligram": 1e-3, "g gram": 1, "kg kilo kilogram": 1e3, "ton tonne": 1e6,
        "oz ounce": 28.35, "lb pound": 453.6,
    },
    "volume": {"ml millilitre milliliter": 1e-3, "l litre liter": 1, "gallon": 3.785},
    "duration": {
        "ms millisecond": 1e-3, "sec second": 1, "min minute": 60, "h hr hour": 3600, "day": 86_400, "week": 604_800,
        "month": 2_629_800, "yr year": 31_557_600, "decade": 315_576_000,
    },
    "data": {"kb kilobyte": 1e3, "mb megabyte": 1e6, "gb gigabyte": 1e9, "tb terabyte": 1e12},
    "area": {"acre": 4047, "ha hectare": 1e4},
    "energy": {"kwh": 1, "mwh": 1e3, "gwh": 1e6},
    "power": {"w watt": 1, "kw kilowatt": 1e3, "mw megawatt": 1e6, "gw gigawatt": 1e9},
    "speed": {"km/h kph": 1, "mph": 1.609},
    "temperature": {"°c celsius": math.nan, "°f fahrenheit": math.nan},
    "money": {"$ usd dollar": math.nan, "€ eur euro": math.nan, "£ gbp": math.nan, "¥ yen": math.nan},
    "share": {"% percent percentage": 1},
}  # fmt: skip


@dataclass(frozen=True)
class Unit:
    dimension: str
    name: str
    size: float


UNITS = {
    name + plural: Unit(dimension, names.split()[0], size)
    for dimension, units in _MEASURES.items()
    for names, size in units.items()
    for name in names.split()
    for plural in (("", "s") if len(name) > 1 else ("",))
}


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
    per: str = ""  # the period in "$49 per month"
    ends_range: bool = False
    is_part: bool = False  # of a longer one, as both halves of "1 hour 30 minutes" are
    is_implied: bool = False  # it is not written, as Tuesday is not in "Monday to Friday"
    other_readings: tuple["Quantity", ...] = ()  # of an ambiguous form, as "3,142" is outside English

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
        if (self.ends_range and other.is_implied) or (self.per and other.per and self.per != other.per):
            return False
        if self.side and other.is_part and not self.is_part:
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
        if self.unit and other.unit and self.unit.name != other.unit.name:
            if self.unit.dimension != other.unit.dimension:
                return {self.unit.name, other.unit.name} == {"£", "lb"} and self._allows(other.value, self.slack)
            if self.unit.dimension == "temperature":
                converted = other.value * 1.8 + 32 if self.unit.name == "°f" else (other.value - 32) / 1.8
                return self._allows(converted, max(1, 0.02 * self.value))
            return self._allows(other.value * other.unit.size / self.unit.size, max(self.slack, 0.02 * self.value))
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
        return bool(self.unit and other.unit) and self.value == other.value and not self.fits(other)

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
