"""How far a cell's value agrees with a statement's: from 1, for the same, to 0."""

from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from alligator_tasks.linking.arrays import Array
from alligator_tasks.linking.compare.parsed import YEAR_STEP
from alligator_tasks.linking.compare.records import MICRODEGREES
from alligator_tasks.linking.entities import Kind
from alligator_tasks.linking.text.folding import compact

_TOLERANCE = 0.03
_LIKE_FACTOR, _LIKE_AMOUNT = 1.6, 0.09
_SMALL_NUMBER = 20  # Whole numbers up to this agree by chance all the time.
_KM_PER_DEGREE = 111.2
_BY_KILOMETRES = {0.3: 1.0, 2: 0.9, 10: 0.55, 60: 0.1, 61: 0.0}
_BAND_DEGREES = 0.55
_WITHIN_PERIOD = 0.6
SHORTEST_PHONE, _LONGEST_COUNTRY_CODE = 9, 3  # Digits.
_NEW_YEAR = 101  # A bare year is often written as 1 January.
_BY_TEXT_SIMILARITY = {0.59: 0.0, 0.6: 0.2, 0.8: 0.55, 1.0: 0.89}


def pairwise(scorer: Callable[..., float], left: Sequence[str], right: Sequence[str]) -> Array:
    return process.cpdist(left, right, scorer=scorer, dtype=np.float32) if len(left) else np.zeros(0)


def _interpolated(values: Array, points: dict[float, float]) -> Array:
    return np.interp(values, list(points), list(points.values()))


def bands(values: Array) -> Array:
    """Values that may agree fall in the same band or in neighbouring ones."""
    kind, value = values["kind"], np.nan_to_num(values["value"])
    # Below 1 / tolerance, rounding moves a number further than the tolerance does, so the bands are wider.
    number = np.sign(value) * np.log1p(np.abs(value) * _TOLERANCE) / _TOLERANCE
    choices = [number, value // 10000, value / _BAND_DEGREES]
    found = np.select([kind == Kind.NUMBER, kind == Kind.DATE, kind == Kind.COORDINATES], choices)
    return np.where(kind == Kind.TEXT, values["key"], np.floor(found).astype(np.int64))


def numbers_agree(parsed: Array, stated: Array) -> Array:
    """Within the tolerance or by rounding. Years are not alike for being close."""
    step, parsed, stated = parsed["step"], parsed["value"], stated["value"]
    gap = np.abs(parsed - stated)
    relative = gap / np.maximum(np.maximum(np.abs(parsed), np.abs(stated)), 1e-300)
    years = (step == YEAR_STEP) & (stated == np.round(stated))
    near = np.where(years | (relative > _TOLERANCE), 0, 0.8 - 0.5 * relative / _TOLERANCE)
    rounded = (gap <= step / 2) & (relative < 0.1)
    agreement = np.select([relative < 1e-6, rounded], [1, np.maximum(near, 0.6)], near)
    return agreement * np.where((np.abs(parsed) <= _SMALL_NUMBER) & (step == 1), 0.5, 1)


def amounts_agree(parsed: Array, stated: Array) -> Array:
    """Faintly, if neither is much more than the other."""
    low, high = np.minimum(parsed["value"], stated["value"]), np.maximum(parsed["value"], stated["value"])
    return _LIKE_AMOUNT * ((low > 0) & (high <= _LIKE_FACTOR * low))


def dates_agree(parsed: Array, stated: Array) -> Array:
    """At the precision of the vaguer one. A bare year may be one off."""
    (year, rest), (stated_year, stated_rest) = np.divmod(parsed["value"], 10000), np.divmod(stated["value"], 10000)
    vague = np.isin(rest, (0, _NEW_YEAR)) | np.isin(stated_rest, (0, _NEW_YEAR))
    same_month = rest // 100 == stated_rest // 100
    dayless = (rest % 100 == 0) | (stated_rest % 100 == 0)
    swapped = rest == stated_rest % 100 * 100 + stated_rest // 100
    return np.select(
        [year != stated_year, vague, rest == stated_rest, same_month & dayless, swapped, same_month],
        [np.where(vague, 0.2, 0), 0.6, 1, 0.8, 0.6, 0.45],
        0.2,
    )


def dates_within(dates: Array, first: Array, last: Array) -> Array:
    """A year or a month, which has zeros for its day, counts to its end."""

    def end_of(days: Array) -> Array:
        own = np.nan_to_num(days, posinf=1, neginf=1)
        return days + 1299 * (own % 10000 == 0) + 99 * ((own % 100 == 0) & (own % 10000 > 0))

    is_bounded = np.isfinite(first) | np.isfinite(last)
    return _WITHIN_PERIOD * (is_bounded & (end_of(dates) >= first) & (dates <= end_of(last)))


def _is_same_phone(one: str, other: str) -> bool:
    """With a country code and without, in any groups. A trunk prefix of 0 goes with neither."""
    short, long = sorted((compact(each.replace(" 0 ", " ", 1)).lstrip("0") for each in (one, other)), key=len)
    is_number = long.isdecimal() and len(short) >= SHORTEST_PHONE - 1
    return is_number and len(long) - len(short) <= _LONGEST_COUNTRY_CODE and long.endswith(short)


def points_agree(parsed: Array, stated: Array) -> Array:
    """By their distance."""
    east = (parsed["key"] - stated["key"]) / MICRODEGREES * np.cos(np.radians(parsed["value"]))
    return _interpolated(np.hypot(parsed["value"] - stated["value"], east) * _KM_PER_DEGREE, _BY_KILOMETRES)


def values_agree(parsed: Array, stated: Array) -> Array:
    """Readings and statements of one kind and band. Texts in one band are equal."""
    agreement = np.ones(len(parsed), np.float32)
    for kind, compare in ((Kind.NUMBER, numbers_agree), (Kind.DATE, dates_agree), (Kind.COORDINATES, points_agree)):
        own = parsed["kind"] == kind
        agreement[own] = compare(parsed.compress(own), stated.compress(own))
    return agreement


def texts_agree(parsed: Sequence[str], stated: Sequence[str]) -> Array:
    """Folded texts, through typos, or with the same words in another order or among more."""
    similarity = pairwise(OSA.normalized_similarity, parsed, stated)
    wordy = [at for at, (one, other) in enumerate(zip(parsed, stated, strict=True)) if " " in one and " " in other]
    in_any_order = pairwise(fuzz.token_set_ratio, [parsed[at] for at in wordy], [stated[at] for at in wordy]) / 100
    similarity[wordy] = np.maximum(similarity[wordy], in_any_order - 0.05)
    agreement = _interpolated(similarity, _BY_TEXT_SIMILARITY)
    for at, (one, other) in enumerate(zip(parsed, stated, strict=True)):
        if one[-1:].isdigit() and one[0].isdigit() and other[-1:].isdigit() and other[0].isdigit():
            is_same_phone = len(one) >= SHORTEST_PHONE and _is_same_phone(one, other)
            agreement[at] = 1 if is_same_phone else agreement[at] * (len(one) == len(other))
    return agreement
