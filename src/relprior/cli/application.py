"""The list of subcommands, and the options that come before them."""

from typing import Annotated

import typer

from relprior.cli.evaluate import evaluate
from relprior.cli.export import export
from relprior.cli.fit.command import fit
from relprior.cli.label import label
from relprior.cli.link import link
from relprior.cli.predict.command import predict
from relprior.cli.reproduce import reproduce
from relprior.cli.review import review
from relprior.cli.sweep import sweep
from relprior.cli.teach import teach
from relprior.cli.verify import verify

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    reproduce,
    sweep,
    fit,
    predict,
    verify,
    teach,
    export,
    link,
    label,
    review,
    evaluate,
):
    # Left to itself, the list of commands cuts each summary short.
    app.command(short_help=(command.__doc__ or "").partition("\n")[0])(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"relprior {version('relprior')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A soft, built-in notion of "the same" for ordinary neural networks."""
