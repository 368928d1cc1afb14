import json

import pytest

from relprior.proof.domain.description import describe_domain, read_domain


def test_a_domain_comes_back_from_json(domain):
    narrow = domain.narrowed({"from": ["rail", None], "items": [0.5, 2], "price": [None]})
    data = describe_domain(narrow, len(domain.encoder.vocabulary))
    assert read_domain(json.loads(json.dumps(data)), domain.encoder) == narrow


@pytest.mark.parametrize(
    ("column", "change"),
    [
        (0, {"low": "10"}),
        (0, {"low": "1/2"}),
        (0, {"low": "1e999999999"}),
        (0, {"step": "0"}),
        (0, {"step": "1/0"}),
        (0, {"values": ["9", "1"]}),
        (0, {"blank": "no"}),
        (2, {"high": "9" * 400}),
        (3, {"high": str(10**12)}),
        (8, {"low": "999", "high": "999", "values": ["999"]}),
        (8, {"step": None}),
    ],
)
def test_a_faulty_span_is_refused(domain, column, change):
    data = describe_domain(domain, len(domain.encoder.vocabulary))
    data["spans"][column] |= change
    with pytest.raises(ValueError, match=r"domain|int\(\)"):
        read_domain(data, domain.encoder)


@pytest.mark.parametrize(
    "change",
    [
        {"spans": []},
        {"one_hot": [[0, 1]]},
        {"one_hot": [[]]},
        {"one_hot": [[99]]},
        {"vocabulary": ["air"]},
    ],
)
def test_a_domain_that_does_not_fit_its_columns_is_refused(domain, change):
    with pytest.raises(ValueError, match=r"domain|one-hot"):
        read_domain(
            describe_domain(domain, len(domain.encoder.vocabulary)) | change, domain.encoder
        )
