"""Starting the review page, and ending it."""

import os
import secrets
import socket
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self, cast

import uvicorn

from relprior.checks import whole_number
from relprior.errors import InputError
from relprior.plurals import counted
from relprior.records.features.fields import agreeing_fields, find_fields
from relprior.records.labels.asking import Pool
from relprior.records.labels.file import LabelFile
from relprior.records.matcher import RecordMatcher
from relprior.records.model import prepare
from relprior.records.progress import Progress, begin_stage, checked_progress
from relprior.records.review.live.desk import Desk
from relprior.records.review.live.downloads import Downloads
from relprior.records.review.live.learner import Learner
from relprior.records.review.live.routes import application
from relprior.records.review.live.screens import Screens
from relprior.records.review.live.texts import Texts
from relprior.records.sources import pool_of
from relprior.records.summary import describe_fields
from relprior.records.tables import Tables, tables_of
from relprior.tables.frames import Frame

_HOST = "127.0.0.1"


class ReviewPage:
    """A page that is being served, at `url`. It ends with `close`, a `with` block or Python."""

    def __init__(self, screens: Screens, listener: socket.socket) -> None:
        token = secrets.token_urlsafe(18)
        self.url = f"http://{_HOST}:{listener.getsockname()[1]}/{token}/"
        config = uvicorn.Config(
            application(screens, token),
            lifespan="off",
            ws="none",
            log_config=None,
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        self._server, self._learner = uvicorn.Server(config), screens.desk.learner
        # In a thread of its own, it leaves alone the signals and a notebook's event loop.
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._listener = listener
        self._learner.start()
        self._thread.start()

    def wait(self) -> None:
        """Serve until `close` is called, or Ctrl-C is pressed."""
        while self._thread.is_alive():
            time.sleep(0.2)

    def close(self) -> None:
        """Stop serving. The answers are in the labels file already."""
        self._server.should_exit = True
        self._learner.stop()
        self._thread.join()
        self._listener.close()  # An older uvicorn leaves it open if stopped while it starts.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<ReviewPage: {self.url}>"


def review(
    tables: Frame | tuple[Frame, Frame] | Mapping[str, Frame],
    labels: str | os.PathLike[str],
    matcher: RecordMatcher | None = None,
    *,
    ids: Mapping[str, str] | None = None,
    names: Mapping[str, Mapping[str, str]] | None = None,
    distinct: Sequence[str] = (),
    previous: Frame | None = None,
    rules: Mapping[str, str] | None = None,
    port: int = 0,
    progress: Progress | None = None,
) -> ReviewPage:
    """Serve, on this machine, a page on which to answer pairs and to correct entities.

    `tables` is a frame to de-duplicate, a pair of frames to link, or named frames as
    `RecordMatcher.resolve` takes them, with its `ids`, `names` and `distinct`. `labels` is the CSV
    file of answers, to start or carry on. `matcher` gives the options, and is left as it is.
    Downloads keep the ids of the `previous` clusters, and the master list follows the `rules`.
    The port 0 is any that is free.

    It returns once the page is ready. Open the result's `url`, and `close` it when done.
    """
    matcher, progress = RecordMatcher() if matcher is None else matcher, checked_progress(progress)
    if not isinstance(matcher, RecordMatcher):
        raise InputError(f"matcher must be a RecordMatcher, but it is a {type(matcher).__name__}.")
    if not isinstance(labels, str | os.PathLike):
        raise InputError(
            "labels must be the path of the CSV file that keeps the answers, but it is a "
            f"{type(labels).__name__}."
        )
    with ExitStack() as on_failure:
        listener = on_failure.enter_context(_listener(port))
        if isinstance(tables, Mapping) or ids or names or distinct:
            id, columns = matcher.id, matcher.columns
            read = pool_of(
                cast(Mapping, tables), id, columns, ids=ids, names=names, distinct=distinct
            )
        else:
            read = tables_of(*_one_or_two(tables), matcher.id)
        # Downloads spell the cells as the page does, whatever kind of frame they came in.
        read = replace(read, sides=tuple(replace(side, frame=side.table) for side in read.sides))
        downloads = Downloads(read, matcher.ignore, previous, rules)
        desk, texts = _prepared(read, Path(labels), matcher, progress)
        page = ReviewPage(Screens(desk, texts, downloads), listener)
        on_failure.pop_all()
    return page


def _one_or_two(tables: Frame | tuple[Frame, Frame]) -> tuple[Frame, Frame | None]:
    if not isinstance(tables, tuple | list):
        return tables, None
    if len(tables) != 2:
        raise InputError(
            f"tables lists {counted(len(tables), 'frame')}, but only a pair goes without names. "
            "Name them, as in {'crm': a, 'shop': b, 'post': c}."
        )
    return tables[0], tables[1]


def _listener(port: int) -> socket.socket:
    """Take the port before the long work, so that one in use is refused at once."""
    port = whole_number("port", port, least=0, most=65535)
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another, or leave it out to get a free one."
        ) from error


def _prepared(
    tables: Tables, labels: Path, matcher: RecordMatcher, progress: Progress
) -> tuple[Desk, Texts]:
    fields = find_fields(tables, matcher.columns, matcher.ignore, matcher.kinds, matcher.must_agree)
    agree = agreeing_fields(tables, fields, matcher.must_agree)
    file = LabelFile(labels, tables)
    file.start()
    progress(describe_fields(tables, fields, agree, matcher.ignore), None)
    grader = prepare(tables, fields, None, begin_stage("Finding candidates", progress))
    advance = begin_stage("Learning", progress)
    pool = Pool(grader, agree=agree)
    advance(0.5)
    desk = Desk(file, Learner(pool, file.read()[0], matcher.threshold))
    texts = Texts(tables, fields)
    advance(1.0)
    return desk, texts
