"""A table as LaTeX in plain ASCII, which pdflatex compiles with booktabs and graphicx."""

import unicodedata

from relprior.study.report.exhibits import Entry, Table, noted
from relprior.study.report.wording import percent

MAX_ROWS = 24
"""A float cannot break across pages, so a longer table goes on in another."""

_SMALL_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
_MATH = {
    **dict(zip(map(chr, range(0x3B1, 0x3CA)), _SMALL_GREEK.split(), strict=True)),
    **{"Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Ξ": "Xi", "Π": "Pi"},
    **{"Σ": "Sigma", "Φ": "Phi", "Ψ": "Psi", "Ω": "Omega", "±": "pm", "×": "times", "≤": "leq"},
    **{"≥": "geq", "≠": "neq", "≈": "approx", "→": "rightarrow", "·": "cdot", "∞": "infty"},
    **{"†": "dagger", "▲": "uparrow", "▼": "downarrow"},
}
_SPELLED = {
    **{letter: f"$\\{name}$" for letter, name in _MATH.items()},
    **{letter: f"\\{letter}" for letter in "&%$#_{}"},
    **{letter: f"${letter}$" for letter in "<>|"},
    # After the end of a row, a bracket or a star would be read as its option.
    **{letter: f"{{{letter}}}" for letter in "[]*`"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"−": "$-$", "–": "--", "—": "---", "“": "``", "”": "''", "‘": "{`}", "’": "'", '"': "''"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ı": r"\i{}"},
    **{"ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "£": r"\pounds{}"},
    **{"°": r"$^\circ$", "€": r"\texteuro{}", "\xa0": "~"},
}
_ACCENTS = {
    **{"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u"},
    **{"\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d"},
    "\u0327": "c",
}


def as_latex(table: Table, label: str) -> bytes:
    """Return the table as a float to input, which shrinks if it is wider than the line."""
    rows = [_row(escaped(name), *map(_cell, cells)) for name, cells in table.rows.items()]
    lines = [r"% Needs \usepackage{booktabs} and \usepackage{graphicx}."]
    caption = escaped(noted(table.title, table.note))
    for start in range(0, len(rows), MAX_ROWS):
        lines += [
            r"\begin{table}[htbp]",
            r"\centering",
            rf"\caption{{{escaped(table.title.rstrip('.'))}, continued.}}"
            if start
            else rf"\caption{{{caption}}}\label{{tab:{label}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'c' * len(table.columns)}}}",
            r"\toprule",
            _row("", *map(escaped, table.columns)),
            r"\midrule",
            *rows[start : start + MAX_ROWS],
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join([*lines, ""]).encode("ascii")


def escaped(text: str) -> str:
    """Return LaTeX that prints `text`. A letter that its fonts lack prints as its code point."""
    return "".join(map(_letter, unicodedata.normalize("NFC", text)))


def _letter(letter: str) -> str:
    if letter in _SPELLED:
        return _SPELLED[letter]
    if letter.isspace():
        return " "
    if letter.isascii() and letter.isprintable():
        return letter
    parts = unicodedata.normalize("NFKD", letter)
    base, accents = parts[0], parts[1:]
    if accents and base.isascii() and base.isalpha() and set(accents) <= set(_ACCENTS):
        for accent in accents:
            base = f"\\{_ACCENTS[accent]}{{{base}}}"
        return base
    if parts != letter and all(part.isascii() or part in _SPELLED for part in parts):
        return "".join(map(_letter, parts))
    return f"{{[}}U+{ord(letter):04X}{{]}}"


def _row(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def _cell(entry: Entry | None) -> str:
    if entry is None:
        return "--"
    parts = [escaped(entry.text)]
    if found := entry.estimate:
        parts.append(escaped(percent(found.mean)))
        if found.low is not None:
            low, high = (escaped(percent(end)) for end in (found.low, found.high))
            parts.append(rf"{{\scriptsize[{low}, {high}]}}")
    return " ".join(filter(None, parts)) or "--"
