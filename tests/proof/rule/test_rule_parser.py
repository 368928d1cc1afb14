"""The language of rules: what a rule means, and what is said of one that means nothing."""

import datetime
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

from relprior.errors import InputError
from relprior.proof.rule.parser import MAX_DEPTH, MAX_LENGTH, parse_rule
from relprior.proof.rule.tree import Compare, Sum
from relprior.tables.encoder import Encoder

FRAME = pl.DataFrame(
    {
        "paid": [0.3, 2.0, None, -4.5],
        "Unit Price": [0.1, 2.0, 3.0, 4.5],
        "grade": ["A", "3", "3", None],
        "wanted": ["a", "a", "3", "3"],
        "zip": ["01234", "01234", "99999", "99999"],
        "urgent": [True, False, None, True],
        "sent": [datetime.date(2024, 2, 28) + datetime.timedelta(i) for i in range(4)],
        "seen": [datetime.datetime(2024, 3, 1, hour, 20) for hour in (0, 9, 10, 23)],
        "start": ["09:00", "09:30", "11:00", "12:00"],
        "stop": ["09:20", "10:30", "11:45", "12:00"],
        "größe": [1, 2, 3, 4],
    }
)
ENCODER, V = Encoder.fit(FRAME)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("paid == `Unit Price`", [1]),
        ("PAID == unit_price", [1]),
        ("paid != unitPrice", [0, 3]),
        ("not (paid == unit_price)", [0, 2, 3]),
        ("paid == unit_price + 0.2", [0]),
        ("paid == 3 * unit_price", [0]),
        ("paid - paid == 0", [0, 1, 3]),
        ("0 < paid <= 2", [0, 1]),
        ("paid == -4.5", [3]),
        ("abs(paid) == unit_price", [1, 3]),
        ("paid < 1_000e-3 and paid > .25", [0]),
        ("paid in [2, -4.5,]", [1, 3]),
        ("paid not in (2, 7)", [0, 3]),
        ("not paid in [2]", [0, 2, 3]),
        ("blank(paid) or\n  blank(`grade`)", [2, 3]),
        ("größe > 3", [3]),
        ("grade == ' a '", [0]),
        ("grade == 3", [1, 2]),
        ("3.0 != grade", [0]),
        ("grade == wanted", [0, 2]),
        ("'a' in [grade, wanted]", [0, 1]),
        ("grade not in ['never seen', 3]", [0]),
        ("zip == 1234", [0, 1]),
        ("urgent", [0, 3]),
        ("not urgent", [1, 2]),
        ("urgent == False", [1]),
        ("urgent == 'yes' and urgent == 1", [0, 3]),
        ("True", [0, 1, 2, 3]),
        ("False or 2 < 1", []),
        ("sent >= 2024-03-01", [2, 3]),
        ("sent == '2024-02-29'", [1]),
        ("sent - 2024-02-28 == 2", [2]),
        ("1 + sent == '2024-03-02' - 1", [1]),
        ("abs(seen - sent) < 1", [2, 3]),
        ("seen == 2024-03-01T09:20", [1]),
        ("seen == 2024-03-01 10:20:00+01:00", [1]),
        ("seen >= '2024-03-01T10:20:00Z'", [2, 3]),
        ("start <= 09:30", [0, 1]),
        ("stop - start > 30", [1, 2]),
        ("stop - start == '0:45'", [2]),
        ("start + 20 == stop", [0]),
    ],
)
def test_a_rule_picks_out_the_rows_that_it_describes(text, rows):
    assert np.flatnonzero(parse_rule(text, ENCODER)[0](V)).tolist() == rows


def test_decimals_are_exact_and_a_column_is_named_once():
    rule, _ = parse_rule("0.1 * paid + 0.2 * (paid - 1) >= 0.7", ENCODER)
    assert rule == Compare(Sum(((0, Fraction(3, 10)),), Fraction(-9, 10)), ">=")


def test_unseen_values_join_the_end_of_the_vocabulary():
    rule, encoder = parse_rule(r"""grade in ["Z", 'it\'s', "z", "a"]""", ENCODER)
    assert encoder.vocabulary == (*ENCODER.vocabulary, "z", "it's")
    rows = encoder.encode(pl.DataFrame({"grade": ["z", "It's", "other", "a", "3"]}), [2])
    assert rule(rows).tolist() == [True, True, False, True, False]


@pytest.mark.parametrize(
    ("text", "spot", "message"),
    [
        ("piad > 1", "piad", "Is 'paid' the one"),
        ("Unit Price > 1", "Unit", "Is 'Unit Price' the one.*backticks"),
        ("grade == B", "B", "A value goes in quotes"),
        ("urgent == true", "true", "Write it as True"),
        ("paid == None", "None", r"blank\(column\)"),
        ("paid is None", "is", r"blank\(column\)"),
        ("grade == ''", "''", r"counts as a blank.*blank\(column\)"),
        ("paid > 1 AND urgent", "AND", "lower case"),
        ("grade < 'b'", "grade", "puts it in order"),
        ("wanted + 1 == 2", "wanted", "computes with a column of categories"),
        ("grade == paid", "paid", "compares a number with 'grade'"),
        ("urgent == 'maybe'", "'maybe'", "Write True or False"),
        ("paid == '12'", "'12'", "without quotes"),
        ("sent > 3", "sent > 3", "a date with a number"),
        ("sent > 2024-3-1", "sent > 2024-3-1", "as 2024-03-01"),
        ("sent > '01/03/2024'", "'01/03/2024'", "as 2024-03-01"),
        ("sent > 2023-02-29", "2023-02-29", "not in the calendar"),
        ("start > 9", "start > 9", "as 09:30"),
        ("sent + seen > 1", "sent + seen", "adds a date to a date"),
        ("1 - sent > 1", "1 - sent", "subtracts a date from a number"),
        ("2 * sent > seen", "sent", "multiplies or negates a date"),
        ("paid * (größe + 1) > 1", "paid * (größe + 1)", "multiplies two columns"),
        ("paid + 1", "paid + 1", "needs a condition"),
        ("paid == 1 or 2", "2", "needs a condition"),
        ("not grade", "grade", "needs a condition"),
        ("(paid > 1) + 1 > 0", "(paid > 1)", "condition as a value"),
        ("paid.real > 1", ".", "no attributes"),
        ("max(paid, 1) > 1", "max", "only abs"),
        ("__import__('os').getcwd()", "__import__", "only abs"),
        ("abs(paid, 1) > 1", ",", r"a closing \)"),
        ("blank(paid + 1)", "+", r"a closing \)"),
        ("paid[0] > 1", "[", "an operator"),
        ("paid = 1", "=", "Write =="),
        ("paid => 1", "=>", "Write >="),
        ("paid <> 1", "<>", "Write !="),
        ("urgent & urgent", "&", "the word and"),
        ("urgent || urgent", "||", "the word or"),
        ("paid / 2 > 1", "/", "Multiply instead"),
        ("paid ** 2 > 1", "**", "cannot hold"),
        ("grade == “a”", "“", "straight quotes"),
        ("grade == 'a", "'", "never closed"),
        ("grade in 'ab'", "'ab'", "a list such as"),
        ("grade in []", "]", "a column or a value"),
        ("(paid > 1", "", r"ends too soon. Add a closing \)"),
        ("paid > 1e999999999", "1e999999999", "100 digits"),
        ("paid > 1e99 * 1e99 * 1e99", "1e99 * 1e99 * 1e99", "100 digits"),
    ],
)
def test_a_fault_is_named_and_pointed_at(text, spot, message):
    with pytest.raises(InputError, match=message) as caught:
        parse_rule(text, ENCODER)
    _, shown, carets = str(caught.value).splitlines()
    assert shown.strip() == text
    assert shown[carets.index("^") : len(carets)] == spot


def test_the_caret_stays_in_place_in_long_wide_or_unprintable_text():
    with pytest.raises(InputError) as caught:
        parse_rule(
            "urgent and " * 99 + "grade in ['東京', '\x1b']\nand oops" + " or x" * 99, ENCODER
        )
    _, shown, carets = str(caught.value).splitlines()
    assert shown.isprintable()
    assert len(shown) < 120
    assert carets.index("^^^^") == shown.index("oops") + 2


def test_a_name_that_fits_two_columns_is_refused():
    encoder, _ = Encoder.fit(pl.DataFrame({"a b": [1], "A_B": [2]}))
    assert parse_rule("A_B > 0", encoder)[0].columns == {1}
    with pytest.raises(InputError, match="any of the columns 'a b', 'A_B'"):
        parse_rule("ab > 0", encoder)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "must be text"),
        (" ", "must be text"),
        ("paid > 1 or " * MAX_LENGTH + "urgent", "the limit is 20,000"),
        ("(" * 5000 + "urgent" + ")" * 5000, "levels deep"),
        ("not " * 4000 + "urgent", "levels deep"),
        ("-" * 9000 + "paid > 1", "levels deep"),
        ("abs(" * 3000 + "paid" + ")" * 3000, "levels deep"),
        ("paid > " + "9" * 9000, "100 digits"),
        ("+".join(f"abs(paid-{i})" for i in range(200)) + " in [" + "1," * 5000 + "]", "terms"),
        ("(" + "paid+" * 1500 + "1)" + "*1" * 5000 + " > 1", "terms"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_no_text_or_past_the_limits_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_rule(text, ENCODER)


def test_rules_just_within_the_limits_work():
    deep = "abs(" * MAX_DEPTH + "paid" + ")" * MAX_DEPTH + " > 1"
    long = " or ".join(f"paid == {i}" for i in range(1200))
    assert parse_rule(deep, ENCODER)[0](V).tolist() == [False, True, False, True]
    assert parse_rule(long, ENCODER)[0](V).tolist() == [False, True, False, False]


class Blank:
    """A blank for Python's own evaluation: a sum with it is blank, and a comparison false."""


for name in ("add", "radd", "sub", "rsub", "mul", "rmul", "neg", "abs"):
    setattr(Blank, f"__{name}__", lambda self, *other: Blank())
for name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(Blank, f"__{name}__", lambda self, other: False)


def random_rule(rng, depth):
    """Return text that is a rule and also Python, with few brackets, so that precedence counts."""

    def pick(*options):
        return options[rng.integers(len(options))]

    def number(depth):
        if depth <= 0:
            return pick("a", "b", "c", "a", "b", "0.25", "1", "-1.5")
        x, y = number(depth - 1), number(depth - pick(1, 2))
        return pick(f"{x} + {y}", f"{x} - {y}", f"{x} - ({y})", f"abs({x})", f"-{x}", f"0.5*({x})")

    def sign():
        return pick("==", "!=", "<", "<=", ">", ">=")

    if depth > 0:
        p, q = random_rule(rng, depth - 1), random_rule(rng, depth - pick(1, 2))
        return pick(f"{p} and {q}", f"{p} or {q}", f"not {p}", f"not ({p})", f"({p}) and {q}")
    return pick(
        f"{number(2)} {sign()} {number(1)}",
        f"{number(0)} {sign()} {number(1)} {sign()} {number(0)}",
        f"{number(1)} in [{number(0)}, 0, 1]",
        f"g {pick('==', '!=')} {pick('h', repr('x'), repr('new'))}",
        "h in ['y', 'other', g]",
        f"blank({pick(*'abg')})",
    )


@pytest.mark.parametrize("seed", range(5))
def test_random_rules_mean_what_python_makes_of_them(seed):
    rng = np.random.default_rng(seed)
    quarters, words = [*np.arange(-6, 7) / 4, None], ["x", "y", "z", None]
    cells = {name: rng.choice(np.array(quarters), 60).tolist() for name in "abc"}
    cells |= {name: rng.choice(np.array(words), 60).tolist() for name in "gh"}
    frame = pl.DataFrame(cells)
    encoder, values = Encoder.fit(frame)
    rows = [{k: Blank() if v is None else v for k, v in r.items()} for r in frame.to_dicts()]
    mixed = 0
    for _ in range(100):
        text = random_rule(rng, rng.integers(4))
        code = compile(text, "rule", "eval")
        expected = [eval(code, {"blank": lambda v: isinstance(v, Blank)}, dict(r)) for r in rows]
        assert parse_rule(text, encoder)[0](values).tolist() == expected, text
        mixed += len(set(expected)) == 2
    assert mixed > 70


def test_any_jumble_of_tokens_is_a_rule_or_an_input_error():
    pieces = "paid grade urgent sent start 1 'a' 2024-03-01 9:30 True ( ) [ ] , + - * == < in not"
    pieces = [*pieces.split(), "and", "abs(", "blank(", "`", "1e", "٣", "²", "99:99", "'25:00'"]
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(4000):
        try:
            rule, _ = parse_rule(" ".join(rng.choice(pieces, rng.integers(1, 6))), ENCODER)
            outcomes.add(rule(V).shape)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {(4,), "refused"}
