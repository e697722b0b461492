"""Model formulas compared by meaning, without evaluating them."""

import re
from itertools import product

MAX_LENGTH = 2_000
MAX_DEPTH = 20
MAX_TERMS = 256

Term = frozenset[str]  # The variables that are multiplied together. The intercept has none.
Terms = frozenset[Term]

_INTERCEPT: Term = frozenset()
_NO_INTERCEPT: Term = frozenset({"0"})
_TOKEN = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|[\w.]+|\*\*|\S""")
_CATEGORICAL = {"C", "factor", "as.factor"}


class _NotAFormulaError(Exception):
    pass


def same_formula(a: str, b: str) -> bool:
    """Whether both are formulas, with the same outcome, terms and grouping."""
    try:
        return _meaning(a) == _meaning(b)
    except _NotAFormulaError:
        return False


def _meaning(text: str) -> tuple[Terms, Terms, Terms]:
    if len(text) > MAX_LENGTH:
        raise _NotAFormulaError
    parser = _Parser(_TOKEN.findall(text))
    outcome = frozenset() if parser.peek() == "~" else parser.sum()
    parser.expect("~")
    terms = parser.sum(start=frozenset({_INTERCEPT}))
    groups = parser.sum() if parser.take("|") else frozenset()
    parser.expect("")
    return outcome, terms, groups


class _Parser:
    """Wilkinson's notation. From loosest to tightest: `+ -`, `* /`, `:`, `^`."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens[::-1]
        self._depth = 0

    def peek(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def pop(self) -> str:
        if not self._tokens:
            raise _NotAFormulaError
        return self._tokens.pop()

    def take(self, *wanted: str) -> str:
        return self.pop() if self.peek() in wanted else ""

    def expect(self, token: str) -> None:
        if self.peek() != token:
            raise _NotAFormulaError
        del self._tokens[-1:]

    def sum(self, start: Terms = frozenset()) -> Terms:
        terms, sign = start, self.take("+", "-") or "+"
        while sign:
            more = self._product()
            if more == {_NO_INTERCEPT}:
                more, sign = frozenset({_INTERCEPT}), "-" if sign == "+" else "+"
            terms = _bounded(terms | more if sign == "+" else terms - more)
            sign = self.take("+", "-")
        return terms

    def _product(self) -> Terms:
        terms = self._interaction()
        while operator := self.take("*", "/"):
            more = self._interaction()
            if operator == "*":
                terms = _bounded(terms | more | _crossed(terms, more))
            else:
                terms = _bounded(terms | _crossed(frozenset({_INTERCEPT.union(*terms)}), more))
        return terms

    def _interaction(self) -> Terms:
        terms = self._power()
        while self.take(":"):
            terms = _crossed(terms, self._power())
        return terms

    def _power(self) -> Terms:
        terms = base = self._atom()
        if self.take("^", "**"):
            if not re.fullmatch("[1-9]", degree := self.pop()):
                raise _NotAFormulaError
            for _ in range(min(int(degree), len(base)) - 1):
                terms = _bounded(terms | _crossed(terms, base))
        return terms

    def _atom(self) -> Terms:
        token = self.pop()
        if token == "(":
            self._depth += 1
            if self._depth > MAX_DEPTH:
                raise _NotAFormulaError
            terms = self.sum()
            self.expect(")")
            self._depth -= 1
            return terms
        if token == "1":
            return frozenset({_INTERCEPT})
        if token == "NULL":  # R's empty model.
            return frozenset()
        if not re.fullmatch(r"`.+`|[\w.]+", token):
            raise _NotAFormulaError
        name = self._call(token) if self.take("(") else token.strip("`")
        return frozenset({frozenset({name})})

    def _call(self, function: str) -> str:
        """A call in one spelling: `np.log(x)` is `log(x)`, `I(x^2)` is `I(x**2)`, and `factor(x)` is `C(x)`."""
        inside, depth = [], 1
        while depth := depth + {"(": 1, ")": -1}.get(token := self.pop(), 0):
            inside.append("**" if token == "^" else _unqualified(token).replace('"', "'"))
        if function == "Q" and len(inside) == 1:
            return inside[0].strip("'")
        if function in _CATEGORICAL:
            # What follows the variable only picks the reference level.
            return f"C({' '.join(inside[:1] if inside[1:2] == [','] else inside)})"
        return f"{_unqualified(function)}({' '.join(inside)})"


def _unqualified(name: str) -> str:
    return re.sub(r"^(np|numpy|math)\.", "", name)


def _crossed(left: Terms, right: Terms) -> Terms:
    if len(left) * len(right) > 8 * MAX_TERMS:
        raise _NotAFormulaError
    return _bounded(frozenset(a | b for a, b in product(left, right)))


def _bounded(terms: Terms) -> Terms:
    if len(terms) > MAX_TERMS:
        raise _NotAFormulaError
    return terms
