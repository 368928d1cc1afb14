"""Pins what programs may rely on. A line of public.txt may be added or extended, and never lost.

To record an addition: python tests/test_public.py > tests/fixtures/public.txt
"""

import dataclasses
import inspect
from pathlib import Path

import typer

import relprior as rp
from relprior.cli.application import app
from relprior.models.words.classifier import WordClassifier
from relprior.records.linkage import Linkage
from relprior.records.pool import Entities


def signature(name, function):
    """Spell a call with its parameters' names, kinds and defaults, and without their types."""
    found = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return name + str(found.replace(parameters=bare, return_annotation=found.empty))


def members(name, kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("relprior")]
    fields = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    for member in sorted({*fields, *(member for base in own for member in vars(base))}):
        if member.startswith("_") or member.endswith("_request"):  # scikit-learn adds those.
            continue
        value = getattr(kind, member, None)
        yield (
            signature(f"{name}.{member}", value) if inspect.isroutine(value) else f"{name}.{member}"
        )


def names(module):
    for short in module.__all__:
        name, value = f"{module.__name__}.{short}", getattr(module, short)
        if inspect.ismodule(value):
            yield from names(value)
        elif not inspect.isclass(value):
            yield signature(name, value)
        else:
            # Results and relations are made by functions, so their constructors are private.
            made = dataclasses.is_dataclass(value) or issubclass(value, BaseException | tuple)
            yield name if made else signature(name, value)
            yield from members(name, value)


def surface():
    yield from names(rp)
    fitted = rp.RelationalClassifier(strength=1, epochs=1).fit([[0, 0], [0, 1]], [0, 1])
    learned = sorted(name for name in vars(fitted) if name.endswith("_"))
    yield from (f"relprior.RelationalClassifier.{name}" for name in learned)
    yield from members("relprior.load(words)", WordClassifier)
    yield from members("relprior.RecordMatcher.match(...)", Linkage)
    yield from members("relprior.RecordMatcher.resolve(...)", Entities)
    for name, command in typer.main.get_command(app).commands.items():
        for parameter in command.params:
            yield " ".join(["relprior", name, *parameter.opts])


def test_the_public_names_arguments_and_flags_are_the_recorded_ones():
    recorded = (Path(__file__).parent / "fixtures/public.txt").read_text(encoding="utf-8")
    assert list(surface()) == recorded.splitlines()


if __name__ == "__main__":
    print(*surface(), sep="\n")
