"""From the text of a rule to its tree. Nothing in the text is run.

disjunction = conjunction {"or" conjunction}
conjunction = negation {"and" negation}
negation    = "not" negation | comparison
comparison  = sum {operator sum} [["not"] "in" list]
sum         = product {("+" | "-") product}
product     = signed {"*" signed}
signed      = ("+" | "-") signed | atom
atom        = constant | column | "(" disjunction ")" | "abs(" sum ")" | "blank(" column ")"
"""

import difflib
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import cast

import polars as pl

from relprior.errors import InputError
from relprior.proof.rule import operands
from relprior.proof.rule.operands import Operand
from relprior.proof.rule.tokens import Fault, Token, tokens
from relprior.proof.rule.tree import (
    OPERATORS,
    Compare,
    IsBlank,
    Not,
    Operator,
    Rule,
    Sum,
    all_of,
    any_of,
)
from relprior.tables.encoder import Encoder
from relprior.tables.kinds import QUANTITIES
from relprior.tables.table import Origin, Table, folded, listed, quoted

MAX_LENGTH = 20_000
"""The most characters in a rule, and the most terms once its lists are written out."""

MAX_DEPTH = 30
"""The deepest nesting of brackets, signs and `not`: well within Python's limit on recursion."""

_BLANK = "Write blank(column) for a missing value."
_QUOTING = "A value goes in quotes, and a name with spaces or signs in backticks."
_MEANT = {
    **dict.fromkeys(("none", "null", "nan", "is"), f"Compare with ==. {_BLANK}"),
    **{word: f"Write it as {word.title()}." for word in ("true", "false")},
    **{word: f"Write it in lower case: {word}." for word in ("and", "or", "not", "in")},
}


def parse_rule(text: str, encoder: Encoder) -> tuple[Rule, Encoder]:
    """Return a rule's tree, and the encoder with the rule's unseen values added to the end."""
    if not isinstance(text, str) or not text.strip():
        given = repr(text) if isinstance(text, str) else f"of type {type(text).__name__}"
        raise InputError(f"A rule must be text such as 'paid != quoted', but it is {given}.")
    if len(text) > MAX_LENGTH:
        raise InputError(
            f"The rule has {len(text):,} characters, and the limit is {MAX_LENGTH:,}. "
            "Split it at an `or`, and prove each part."
        )
    try:
        parser = _Parser(text, encoder)
        whole = parser.disjunction()
        parser.expect("end", "an operator such as ==, + or and")
        return _truth(whole), replace(encoder, vocabulary=tuple(parser.codes))
    except Fault as fault:
        raise fault.shown_in(text) from None


class _Parser:
    """One method for each line of the grammar. `next` is the first token not yet taken."""

    def __init__(self, text: str, encoder: Encoder) -> None:
        self.columns = encoder.columns
        self.codes = {key: code for code, key in enumerate(encoder.vocabulary)}
        self.header = Table(Origin("X"), tuple(c.name for c in self.columns), (), pl.Series([]))
        self.tokens = tokens(text)
        self.next = next(self.tokens)
        self.depth = self.terms = 0

    def disjunction(self) -> Operand:
        return self.joined("or", self.conjunction, any_of)

    def conjunction(self) -> Operand:
        return self.joined("and", self.negation, all_of)

    def negation(self) -> Operand:
        if not (word := self.take("not")):
            return self.comparison()
        part = self.nested(self.negation)
        return Operand("truth", word.start, part.end, truth=Not(_truth(part)))

    def comparison(self) -> Operand:
        first = left = self.sum()
        links, end = [], left.end
        while sign := self.take(*OPERATORS):
            right = self.sum()
            links.append(self.compared(left, cast(Operator, sign.kind), right))
            left, end = right, right.end
        if self.take("not"):
            self.expect("in", "the word in")
            items, end = self.items()
            links += [self.compared(left, "!=", item) for item in items]
        elif self.take("in"):
            items, end = self.items()
            links.append(any_of(*(self.compared(left, "==", item) for item in items)))
        return Operand("truth", first.start, end, truth=all_of(*links)) if links else first

    def items(self) -> tuple[list[Operand], int]:
        """Return a list's items, and where it ends."""
        opening = self.take("(") or self.expect("[", "a list such as [1, 2]")
        closing = ")" if opening.kind == "(" else "]"
        items = [self.sum()]
        while self.take(",") and self.next.kind != closing:
            items.append(self.sum())
        return items, self.expect(closing, f"a comma or a closing {closing}").end

    def sum(self) -> Operand:
        total = self.product()
        while sign := self.take("+", "-"):
            total = operands.added(total, sign.kind, self.product())
        return total

    def product(self) -> Operand:
        total = self.signed()
        while self.take("*"):
            total = self.counted(operands.multiplied(total, self.signed()))
        return total

    def signed(self) -> Operand:
        if not (sign := self.take("+", "-")):
            return self.atom()
        part = self.nested(self.signed)
        part = operands.negated(part) if sign.kind == "-" else operands.quantity(part)
        return replace(part, start=sign.start)

    def atom(self) -> Operand:
        if token := self.take("number", "date", "time", "quoted"):
            return operands.constant(token)
        if token := self.take("True", "False"):
            value, truth = (1, all_of()) if token.kind == "True" else (0, any_of())
            number = Sum((), Fraction(value))
            return Operand("number", token.start, token.end, number, token.text, truth)
        if token := self.take("("):
            inner = self.nested(self.disjunction)
            return replace(inner, start=token.start, end=self.expect(")", "a closing )").end)
        token = self.take("backticks") or self.expect("name", "a column or a value")
        return self.call(token) if self.next.kind == "(" else self.column(token)

    def call(self, name: Token) -> Operand:
        if name.text not in ("abs", "blank"):
            raise name.fault(
                f"The rule calls {quoted(name.text)}, but it can call only abs(...) and "
                "blank(column). Put a column's name in backticks if it holds brackets."
            )
        self.take("(")
        if name.text == "abs":
            result = operands.absolute(self.nested(self.sum))
        else:
            column = self.take("backticks") or self.expect("name", "a column's name")
            result = Operand("truth", name.start, name.end, truth=IsBlank(self.index(column)))
        return replace(result, start=name.start, end=self.expect(")", "a closing )").end)

    def column(self, name: Token) -> Operand:
        index = self.index(name)
        column = self.columns[index]
        kind = column.kind if column.kind in QUANTITIES else "category"
        result = Operand(kind, name.start, name.end, Sum(((index, Fraction(1)),)))
        if not column.boolean:
            return result
        true = Operand("quoted", name.start, name.end, spelling="true")
        return replace(result, truth=self.compared(result, "==", true))

    def index(self, name: Token) -> int:
        """Return the column that a name means, found as `predict` finds it."""
        names = self.header.names
        found = self.header.matches(name.text)
        if len({names[i] for i in found}) > 1:
            raise name.fault(
                f"The rule's {quoted(name.text)} could be any of the columns "
                f"{listed(names[i] for i in found)}. Spell it exactly."
            )
        if found:
            return found[0]
        spelled = {folded(other): other for other in names}
        near = [other for other in spelled if other.startswith(f"{folded(name.text)} ")]
        near += difflib.get_close_matches(folded(name.text), spelled, n=1)
        if not (fix := _MEANT.get(name.text.lower())):
            fix = f"Is {quoted(spelled[near[0]])} the one? {_QUOTING}" if near else _QUOTING
        raise name.fault(
            f"The rule names {quoted(name.text)}, but the model has no such column. "
            f"It has {listed(names)}. {fix}"
        )

    def compared(self, left: Operand, operator: Operator, right: Operand) -> Rule:
        if operator in ("==", "!=") and "category" in (left.kind, right.kind):
            left, right = self.coded(left, right), self.coded(right, left)
        total = operands.difference(left, right)
        self.counted(Operand("number", left.start, right.end, total))
        if total.terms:
            return Compare(total, operator)
        return all_of() if OPERATORS[operator](total.constant, 0) else any_of()

    def coded(self, operand: Operand, other: Operand) -> Operand:
        """Return a column of categories, or a value that one is compared with, as a number."""
        if operand.kind == "category":
            return replace(operand, kind="number")
        column = self.columns[min(other.sum.columns)]
        if operand.spelling is None:
            raise operand.fault(
                f"The rule compares {operand.noun} with {quoted(column.name)}, which holds "
                "categories or text. Compare that with a quoted value, or with a column like it."
            )
        key = column.key(operand.spelling)
        if key is None:
            raise operand.fault(
                f"In {quoted(column.name)}, {quoted(operand.spelling)} counts as a blank, and "
                f"the rule compares with it. {_BLANK}"
            )
        if column.boolean and key not in ("true", "false"):
            raise operand.fault(
                f"The rule compares {quoted(operand.spelling)} with {quoted(column.name)}, "
                "which holds only truths. Write True or False."
            )
        code = self.codes.setdefault(key, len(self.codes))
        return Operand("number", operand.start, operand.end, Sum((), Fraction(code)))

    def joined(self, word: str, part: Callable[[], Operand], join: Callable[..., Rule]) -> Operand:
        parts = [part()]
        while self.take(word):
            parts.append(part())
        if len(parts) == 1:
            return parts[0]
        return Operand("truth", parts[0].start, parts[-1].end, truth=join(*map(_truth, parts)))

    def nested(self, part: Callable[[], Operand]) -> Operand:
        if self.depth == MAX_DEPTH:
            raise self.next.fault(
                f"The rule nests more than {MAX_DEPTH} levels deep. Drop some brackets or signs."
            )
        self.depth += 1
        result = part()
        self.depth -= 1
        return result

    def counted(self, operand: Operand) -> Operand:
        """Keep count of the terms, since a list or a row of factors repeats a sum many times."""
        self.terms += _size(operand.sum)
        if self.terms > MAX_LENGTH:
            raise operand.fault(
                f"Written out, the rule has over {MAX_LENGTH:,} terms. Shorten its sums or lists."
            )
        return operand

    def take(self, *kinds: str) -> Token | None:
        """Move past the next token and return it, if it is of one of these kinds."""
        if (token := self.next).kind not in kinds:
            return None
        self.next = next(self.tokens, token)
        return token

    def expect(self, kind: str, wanted: str) -> Token:
        if token := self.take(kind):
            return token
        token = self.next
        if token.kind == "end":
            raise token.fault(f"The rule ends too soon. Add {wanted}.")
        fix = _MEANT.get(token.text.lower(), _QUOTING) if token.kind == "name" else "Mend it."
        raise token.fault(f"The rule needs {wanted} where it has {quoted(token.text)}. {fix}")


def _truth(operand: Operand) -> Rule:
    if operand.truth is None:
        raise operand.fault(
            f"The rule has {operand.noun} where it needs a condition. "
            "Compare it with something, as in a == 1 or a == 2."
        )
    return operand.truth


def _size(total: Sum) -> int:
    return sum(1 + _size(term) if isinstance(term, Sum) else 1 for term, _ in total.terms)
