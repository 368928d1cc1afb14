"""Placeholders: what people type where a form demands a value that they do not have.

A placeholder is common, but so is a capital among towns, or a firm with a thousand records. So it
must also give itself away: by its form, by standing in unrelated fields, or by being held by
records that agree in nothing else, in a field whose other values do show agreement.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import polars as pl

from relprior.records.features.columns import MOST
from relprior.records.features.kinds import Kind
from relprior.tables.blanks import MARKERS, answers

_FEWEST = 3
"""Holders of a common value. Two are just a match."""
_HEAD = 10
"""The commonest values of a field, among which its placeholders are sought."""
_VARIED = 20
"""Distinct values. Among fewer, it is no surprise that one is common."""
_RARE = 0.001
"""The share of a field below which Nan and Null are taken for names."""
_TOWERING = 4
"""Times the next value's count. By Zipf's law, the commonest real value has twice the second's."""
_AGREEING = 0.5
"""Agreement in another field, beyond chance, that shows a field's values to name things."""
_SEEN = 10
"""Holders with that other field filled, from which their lack of agreement is believed."""
_STRANGERS = 0.01
"""The most agreement among a placeholder's holders. To blank a firm's name would cost dear."""

_WORDS = sorted({marker for marker in MARKERS if marker.isalpha()} | {"unknown"})
_REPEATED = "|".join(f"{digit}{{7,}}" for digit in range(10))
# Of calendars, databases and spreadsheets.
_FIRST_AND_LAST_DAYS = r"(?:0001|1753|1900)-01-01|1899-12-3[01]|9999-\d\d-\d\d"
_NEVER_REAL = {
    "code": rf"^(?:{_REPEATED}|x{{3,}}|0?1234567890?)$",
    "date": rf"^(?:{_FIRST_AND_LAST_DAYS}|0+|9+|\D+)(?:-\d\d-\d\d)?$",
}
# Also a real amount, postcode or birthday, so it takes frequency to tell.
_SUSPECT = re.compile(r"0+|-1|-?9{2,}|1{4,}|x+|12345\d*|19(?:70|01)-01-01(?:-00-00)?")


@dataclass(frozen=True, eq=False)
class _Tally:
    """A field's values, and how common each is."""

    text: pl.Series
    kind: Kind

    @cached_property
    def counts(self) -> pl.DataFrame:
        return self.text.filter(self.text != "").alias("value").value_counts()

    @cached_property
    def head(self) -> dict[str, int]:
        """The commonest values, the commonest first."""
        top = self.counts.top_k(_HEAD + 1, by=["count", "value"])
        return dict(top.sort("count", "value", descending=True).rows())

    @cached_property
    def common(self) -> dict[str, int]:
        """Those that have several holders, and more than twice as many as the median value."""
        least = max(_FEWEST - 1, 2 * self.counts.select(pl.median("count").fill_null(0)).item())
        return {value: count for value, count in self.head.items() if count > least}

    def without(self, values: set[str]) -> "_Tally":
        if not values or not (blank := self.text.is_in(list(values))).any():
            return self
        return _Tally(self.text.set(blank, ""), self.kind)


def without_placeholders(texts: Sequence[pl.Series], kinds: Sequence[Kind]) -> list[pl.Series]:
    """Return each field's canonical values, with the placeholders made blank."""
    fields = list(map(_Tally, _without_repeated_words(texts), kinds))
    words = _words_among_digits(fields)
    everywhere = _in_unrelated_fields(fields)
    fields = [
        field.without(_listed(field) | _fillers(field) | _among(field, words, everywhere))
        for field in fields
    ]
    return [field.without(_held_by_strangers(field, fields)).text for field in fields]


def _without_repeated_words(texts: Sequence[pl.Series]) -> list[pl.Series]:
    """One Null may be a name, but a record that says it twice says nothing by it."""
    listed = [text.is_in(_WORDS) for text in texts]
    twice = pl.select(pl.sum_horizontal(each.alias(str(i)) for i, each in enumerate(listed)) > 1)
    return [
        text.set(each & twice.to_series(), "") for text, each in zip(texts, listed, strict=True)
    ]


def _listed(field: _Tally) -> set[str]:
    """Return the usual words for a blank, unless they may be real here."""
    listed = field.counts.filter(pl.col("value").is_in(_WORDS))
    if listed.is_empty():
        return set()
    if field.kind in ("text", "name"):
        common = pl.col("count") >= max(_FEWEST, _RARE * len(field.text))
        listed = listed.filter(common | (pl.col("value") == "unknown"))
    others = field.counts["value"].filter(~field.counts["value"].is_in(_WORDS))
    return set(listed["value"]) - (set(answers(others)) - {"none"})


def _fillers(field: _Tally) -> set[str]:
    """Return values such as 999-999-9999 and 1900-01-01, and 0 if it dwarfs the rest."""
    values, found = field.counts["value"], set()
    if pattern := _NEVER_REAL.get(field.kind):
        found = set(values.filter(values.str.contains(pattern)))
    suspects = set(filter(_SUSPECT.fullmatch, field.common)) if len(values) >= _VARIED else set()
    real = [count for value, count in field.head.items() if value not in suspects | found]
    return found | {value for value in suspects if field.head[value] > 2 * max(real, default=0)}


def _words_among_digits(fields: Sequence[_Tally]) -> dict[str, int]:
    """Return the common words of the fields of dates, numbers and codes, with their counts."""
    found: dict[str, int] = {}
    for field in fields:
        words = [value for value in field.common if not any(map(str.isdigit, value))]
        if words and field.kind in ("date", "number", "code"):
            wordy = (~field.counts["value"].str.contains(r"\d")).sum()
            if wordy - len(words) <= (1 - MOST) * len(field.counts):
                found |= {word: max(found.get(word, 0), field.common[word]) for word in words}
    return found


def _in_unrelated_fields(fields: Sequence[_Tally]) -> set[str]:
    """Return the words common in three fields that share little else. New York is in two."""
    holders = defaultdict(list)
    for field in fields:
        for value in field.common:
            if not any(map(str.isdigit, value)):
                holders[_key(value)].append(set(field.head))
    found = set()
    for word, heads in holders.items():
        unrelated = [2 * len(a & b) < min(len(a), len(b)) for a, b in combinations(heads, 2)]
        if len(heads) >= 3 and all(unrelated):
            found.add(word)
    return found


def _among(field: _Tally, words: dict[str, int], everywhere: set[str]) -> set[str]:
    """Return the field's spellings of words that were found to be placeholders in any field."""
    if not words and not everywhere:
        return set()
    key = pl.col("value").str.replace_many([" ", "-"], [""])
    held = field.counts.filter(key.is_in([*words, *everywhere]))
    # A few cities typed into the column of postcodes do not make London a placeholder.
    return {
        value
        for value, count in held.rows()
        if _key(value) in everywhere or count < _TOWERING * words[_key(value)]
    }


def _held_by_strangers(field: _Tally, fields: Sequence[_Tally]) -> set[str]:
    """Return values that tower over a field, and unlike its others show no agreement elsewhere."""
    counts = list(field.head.values())
    gaps = [i for i in range(1, len(counts)) if counts[i - 1] >= _TOWERING * counts[i]]
    if not gaps or len(field.counts) < _VARIED:
        return set()
    spikes = list(field.head)[: gaps[-1]]
    others = [other.text for other in fields if other is not field]
    rest = ~field.text.is_in(["", *spikes])
    telling = [each for each in others if _agreement(field.text, each, rest) >= _AGREEING]

    def are_strangers(holders: pl.Series) -> bool:
        seen = any((each.filter(holders) != "").sum() >= _SEEN for each in telling)
        # By chance alone, the agreement of n records has a deviation of about 1.4 / n.
        most = _STRANGERS + 4 / int(holders.sum())
        return seen and all(_agreement(field.text, each, holders) < most for each in others)

    return {value for value in spikes if are_strangers(field.text == value)}


def _agreement(text: pl.Series, other: pl.Series, holders: pl.Series) -> float:
    """Return Cohen's kappa: how often holders of one value agree in another field, over chance."""
    frame = pl.DataFrame({"value": text, "other": other, "holds": holders}).filter(other != "")

    def pairs(rows: pl.DataFrame, *keys: str) -> int:
        sizes = rows.group_by(*keys).len()["len"].cast(pl.Int64)
        return int((sizes * (sizes - 1)).sum())

    held = frame.filter("holds")
    chance = pairs(frame, "other") / max(len(frame) * (len(frame) - 1), 1)
    observed = pairs(held, "value", "other") / max(pairs(held, "value"), 1)
    return (observed - chance) / (1 - chance) if chance < 1 else 0.0


def _key(value: str) -> str:
    return value.replace(" ", "").replace("-", "")
