"""What tables are called, and options that give each table a value of its own."""

from collections.abc import Sequence
from pathlib import Path

from relprior.errors import InputError


def table_names(paths: Sequence[Path], sheets: Sequence[str | None]) -> list[str]:
    """Return each file's stem, with as much more as it takes to tell it from the others."""
    files = [path.absolute() for path in paths]
    names = []
    for file, sheet in zip(files, sheets, strict=True):
        namesakes = {other for other in files if _stem(other) == _stem(file)} - {file}
        folders = [other.parent.parts for other in namesakes if other.parent != file.parent]
        own, depth = file.parent.parts, 0
        while any(not depth or folder[-depth:] == own[-depth:] for folder in folders):
            depth += 1
        name = file.name if any(other.parent == file.parent for other in namesakes) else _stem(file)
        name = Path(*own[len(own) - depth :], name).as_posix()
        names.append(f"{name}:{sheet}" if sheet and files.count(file) > 1 else name)
    return names


def for_each_table(
    option: str, given: Sequence[str] | None, names: Sequence[str], by_name: bool = True
) -> list[str | None]:
    """Read VALUE for all tables, TABLE=VALUE for one, or a value for each with = between them.

    Without `by_name`, LEFT=RIGHT is read as such even if LEFT is the name of a table.
    """
    common: list[str | None] = [None] * len(names)
    own: dict[str, str] = {}
    for text in given or ():
        name, sign, value = (part.strip() for part in text.partition("="))
        if not sign:
            common = [name or None] * len(names)
        elif len(names) > 2 and text.count("=") == len(names) - 1:
            common = [part.strip() or None for part in text.split("=")]
        elif by_name and names.count(name) == 1:
            own[name] = value
        elif len(names) <= 2:
            common = [name or None, value or None][: len(names)]
        else:
            raise InputError(
                f"{option} {text} names the table {name!r}, but the tables are "
                f"{', '.join(map(repr, names))}. Name one of those."
            )
    return [own.get(name) or value for name, value in zip(names, common, strict=True)]


def _stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() in (".gz", ".zip") else path.stem
