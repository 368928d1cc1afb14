"""One spelling for text, whatever its letter case, accents, punctuation or alphabet."""

import html
import re
import unicodedata

from anyascii import anyascii

LONGEST = 2000
"""Characters of a cell that are compared."""

_ENTITY = re.compile(r"&#?\w+;")
NOT_GIVEN = re.compile(r"#?n/a|\\n|#(value|ref|name|div/0)[!?]")
# Letters of these alphabets have Latin counterparts. Elsewhere that would merge different names.
_ALPHABETS = ("LATIN", "GREEK", "CYRILLIC")
_WITHOUT_SPACES = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
_OPTIONAL_MARKS = ("COMBINING", "ARABIC", "HEBREW", "VARIATION")


class _Spellings(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, _spelling(chr(code)))


_SPELLINGS = _Spellings()


def folded(cell: str) -> str:
    """Return a cell in lower case, with HTML's entities and Unicode's variant forms resolved."""
    text = cell[:LONGEST].casefold()
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return text if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def plain(cell: str) -> str:
    """Return words parted by a space, or by "-" where the cell had punctuation alone."""
    text = folded(cell)
    if NOT_GIVEN.fullmatch(text):
        return ""
    chunks = (chunk.strip("-") for chunk in text.translate(_SPELLINGS).split())
    return " ".join(filter(None, chunks))


def _spelling(character: str) -> str:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if character.isspace():
        return " "
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "Cf" or (category == "Mn" and name.startswith(_OPTIONAL_MARKS)):
        return ""
    if category[0] not in "LMN" or character in "ʼʻ":
        return "-"
    if name.startswith(_ALPHABETS):
        return "".join(filter(str.isalnum, anyascii(character).lower()))
    return f"{character}-" if name.startswith(_WITHOUT_SPACES) else character
