import pytest

from relprior import InputError
from relprior.cli.claim_options import domain_of


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("unit price = -5 : 1e3", {"unit price": ("-5", "1e3")}),
        ("paid=0:10:0.5", {"paid": ("0", "10", "0.5")}),
        ("sent=2024-01-01:2024-12-31", {"sent": ("2024-01-01", "2024-12-31")}),
        ("sent=2024-01-01:2024-12-31:7", {"sent": ("2024-01-01", "2024-12-31", "7")}),
        ("sent=2024-01-01:2024-01-02 17:00", {"sent": ("2024-01-01", "2024-01-02 17:00")}),
        ("at=2024-01-01T09:00+01:00:2024-01-02", {"at": ("2024-01-01T09:00+01:00", "2024-01-02")}),
        ("opens=9:00:17:30", {"opens": ("9:00", "17:30")}),
        ("opens=09:00:00:17:30:15", {"opens": ("09:00:00", "17:30:15")}),
        ("opens=09:00,17:30", {"opens": ["09:00", "17:30"]}),
        ('opens="09:00"', {"opens": ["09:00"]}),
        ("zip=007", {"zip": ["007"]}),
        ('by=air, "rail, fast",', {"by": ["air", "rail, fast", None]}),
        ("income=<=50K", {"income": ["<=50K"]}),
        ("colour=red=0:1", {"colour=red": ("0", "1")}),
        ("`colour=red`=1", {"colour=red": ["1"]}),
    ],
)
def test_a_range_is_split_where_a_reader_would_split_it(text, domain):
    assert domain_of([text]) == domain


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        (["paid"], "Give COLUMN=LOW:HIGH"),
        (["paid="], "Give COLUMN=LOW:HIGH"),
        (["paid= "], "Give COLUMN=LOW:HIGH"),
        (["=0:1"], "Give COLUMN=LOW:HIGH"),
        (["opens=09:00:17:30:15"], "the two ends alike"),
        (["paid=0:1", "paid=2:3"], "'paid' twice"),
    ],
)
def test_a_range_that_cannot_be_read_is_refused(ranges, message):
    with pytest.raises(InputError, match=message):
        domain_of(ranges)
