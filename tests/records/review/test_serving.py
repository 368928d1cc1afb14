import socket
from urllib.parse import urlsplit

import pandas as pd
import pytest

import relprior as rp


def test_a_port_in_use_is_refused_and_closing_frees_it(example, tmp_path):
    members = pd.DataFrame(example("members").to_dict(as_series=False))
    with rp.review(members, tmp_path / "labels.csv") as page:
        port = urlsplit(page.url).port
        with pytest.raises(rp.InputError, match=f"Cannot listen on port {port}"):
            rp.review(members, tmp_path / "other.csv", port=port)
    page.wait()
    socket.create_server(("127.0.0.1", port)).close()
    assert [path.name for path in tmp_path.iterdir()] == ["labels.csv"]


def test_bad_arguments_are_named(example, tmp_path):
    members, labels = example("members"), tmp_path / "labels.csv"
    for arguments, options, message in [
        (([members] * 3, labels), {}, "Name them"),
        ((members, members), {}, "labels must be the path"),
        ((members, labels, "matcher"), {}, "must be a RecordMatcher"),
        ((members, labels), {"port": 70_000}, "port"),
        ((members, labels), {"rules": {"nome": "longest"}}, "nome"),
        (((members, members), labels), {"previous": members}, "name them"),
    ]:
        with pytest.raises(rp.InputError, match=message):
            rp.review(*arguments, **options)
    assert not labels.exists()
