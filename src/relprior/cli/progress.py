"""Show on standard error how far a long job has come, and how long it has left."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from relprior.cli.terminal import note

SECONDS_BETWEEN_LINES = 10
QUIET_SECONDS = 3
"""A job that is over by then shows no progress."""

Advance = Callable[[float], None]
Clock = Callable[[], float]


@contextmanager
def progress_bar(label: str, clock: Clock = time.monotonic) -> Iterator[Advance]:
    """Yield a function to call with the share of the work that is done, from 0 to 1.

    A terminal gets a bar. A log or a pipe gets a plain line every few seconds.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console = Console(stderr=True)
    describe = _describer(clock)
    if not console.is_interactive:
        yield _lines(lambda text: console.out(f"{label}: {text}", highlight=False), describe, clock)
        return

    columns = TextColumn("{task.description}", markup=False), BarColumn()
    with Progress(
        *columns, TextColumn("{task.fields[state]}"), console=console, transient=True
    ) as bar:
        task = bar.add_task(label, total=None, state="starting")
        yield lambda done: bar.update(task, total=1, completed=done, state=describe(done))


@contextmanager
def progress_in_stages(
    quiet_seconds: float = 0, clock: Clock = time.monotonic
) -> Iterator[Callable[[str, float | None], None]]:
    """Yield a `progress` for any thread to call: each stage gets a bar, and each remark a line.

    No bar is shown for the first `quiet_seconds`.
    """
    with ExitStack() as shown:
        bars: dict[str, Advance] = {}
        turn, loud_from = threading.Lock(), clock() + quiet_seconds

        def progress(text: str, done: float | None) -> None:
            if done is None or clock() >= loud_from:
                with turn:
                    show(text, done)

        def show(text: str, done: float | None) -> None:
            if text not in bars:
                shown.close()
                bars.clear()
            if done is None:
                note(text)
            elif text in bars:
                bars[text](done)
            else:
                bars[text] = shown.enter_context(progress_bar(text, clock))

        yield progress


@contextmanager
def progress_in_steps(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a `progress` to call with the steps done and their total. A short job shows none."""
    with progress_in_stages(QUIET_SECONDS) as progress:
        yield lambda done, total: progress(label, done / max(total, 1))


def duration(seconds: float) -> str:
    """Return a span of time in words, such as "2 min 05 s"."""
    minutes, seconds = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60:02} min"
    return f"{minutes} min {seconds:02} s" if minutes else f"{seconds} s"


def _describer(clock: Clock) -> Callable[[float], str]:
    first: tuple[float, float] | None = None

    def describe(done: float) -> str:
        # The pace is taken from the first call on, because start-up and compiling do not recur.
        nonlocal first
        now = clock()
        since, done_then = first = first or (now, done)
        if now - since < 1 or not done_then < done < 1:
            return f"{done:.0%}"
        return f"{done:.0%}, about {duration((1 - done) * (now - since) / (done - done_then))} left"

    return describe


def _lines(write: Callable[[str], None], describe: Callable[[float], str], clock: Clock) -> Advance:
    due = clock()

    def advance(done: float) -> None:
        nonlocal due
        text = describe(done)
        if clock() >= due or done >= 1:
            due = clock() + SECONDS_BETWEEN_LINES
            write(text)

    return advance
