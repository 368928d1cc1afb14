"""The exceptions and warnings of relprior."""


class RelpriorError(Exception):
    """A fault that the user can mend. Its message names the cause, the value and the fix."""


class InputError(RelpriorError, ValueError):
    """An argument, a setting or a file holds something that cannot be used."""


class PairingError(InputError):
    """A table does not say which columns to pair, or a paired column is not all numbers."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.cause = cause

    def __str__(self) -> str:
        return " ".join(self.args)


class DivergedError(RelpriorError, ValueError):
    """Training drove the weights to infinity or NaN."""


class MissingExtraError(RelpriorError, ImportError):
    """A feature needs packages that are installed only on request."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the {extra} extra. In your clone of relprior, run: "
            f"pip install '.[{extra}]'"
        )


class RelpriorWarning(UserWarning):
    """The work goes on, but probably not as the user meant it."""
