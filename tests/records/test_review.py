import math
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from relprior.errors import InputError
from relprior.records.decisions import Decisions, decide
from relprior.records.features.fields import find_fields
from relprior.records.labels import Labels, read_labels
from relprior.records.model import prepare, resolve, train
from relprior.records.review import write_review
from relprior.records.review.differences import marked
from relprior.records.review.doubts import doubts
from relprior.records.review.overview import spread
from relprior.records.review.weights import weights
from relprior.records.tables import tables_of
from relprior.tables.frames import as_table
from relprior.tables.reading import read_table

EXAMPLES = Path(__file__).parents[2] / "examples"


class Page(HTMLParser):
    """A page as a browser parses it: its tags, their attributes, and its text."""

    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.attributes, self.text = path.read_text("utf-8"), set(), [], ""
        self.feed(self.source)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def review(tmp_path):
    def written(model, scores, decisions):
        write_review(tmp_path / "review.html", model, scores, decisions)
        return Page(tmp_path / "review.html")

    return written


def link(left, right=None, labels=None, **options):
    tables = tables_of(left, right, "id")
    fields, known = find_fields(tables, {}, [], None), read_labels(labels, tables)
    grader = prepare(tables, fields, None)
    model = train(grader, known)
    scores = resolve(model, grader, known)
    return model, scores, decide(scores, model.threshold, known, **options)


def example(name):
    return pl.read_csv(EXAMPLES / f"{name}.csv", infer_schema=False)


@pytest.fixture(scope="module")
def linked():
    return link(*(read_table(EXAMPLES / f"{n}.csv") for n in ("customers", "accounts", "labels")))


def with_scores(pairs, probability, threshold):
    probability = np.asarray(probability, float)
    return Decisions(pairs, probability, probability >= threshold, np.zeros(len(pairs), bool))


def shown(pieces):
    return "".join(f"[{text}]" if differs else text for text, differs in pieces)


def test_the_page_says_what_was_linked_and_from_how_many_labels(linked, review):
    model, _, decisions = linked
    page, matches = review(*linked), decisions.pairs[decisions.match]
    assert "customers.csv linked with accounts.csv" in page.text
    assert f"{len(matches)} matches among {len(decisions.pairs):,} scored pairs" in page.text
    assert f"accounts.csv: a match for {len(set(matches[:, 1]))} of 80 records" in page.text
    assert "30 labels: 15 yes and 15 no" in page.text
    assert f"threshold {model.threshold:g}" in page.text
    assert str(EXAMPLES) not in page.source


def test_the_page_refers_to_nothing_outside_itself(linked, review):
    page = review(*linked)
    ids = {f"#{value}" for name, value in page.attributes if name == "id"}
    assert {value for name, value in page.attributes if name in ("href", "src")} - ids == {"data:,"}
    assert not re.search(r"<script|url\(|@import|https?:", page.source)


@pytest.mark.parametrize("names", [("customers", "accounts"), ("members",)])
def test_markup_in_cells_ids_columns_and_file_names_stays_text(names, review):
    def hostile(name):
        frame = example(name).with_columns(
            id="<u>" + pl.col("id"), town=pl.col("town") + "</td><script>{{ 6 * 7 }}&amp;"
        )
        frame = frame.rename({"name": '"><img src=x>'})
        return as_table(frame.with_columns(pl.lit("x").alias(f"<s>{name}")), f"<em>{name}\udcff")

    page = review(*link(*map(hostile, names)))
    assert not page.tags & {"u", "script", "img", "s", "em"}
    for text in "<u>", "</td><script>{{ 6 * 7 }}&amp;", '"><img src=x>', "<s>", f"<em>{names[0]}":
        assert text in page.text


def test_the_histogram_holds_every_pair_in_its_bin():
    bins = spread(with_scores(np.zeros((6, 2), int), [0, 0.01, 0.41, 0.44, 0.97, 1], 0.42))
    filled = {round(b.low, 2): (b.matches, b.others) for b in bins if b.height}
    assert filled == {0: (0, 2), 0.4: (1, 1), 0.95: (2, 0)}


def test_the_doubtful_pairs_are_those_nearest_the_threshold_on_either_side(linked):
    model, scores, decisions = linked
    chances = [1, 0.99, 0.8, 0.7, 0.6, 0.55, 0.45, 0.05, 0.04, 0.01, 0]
    made = with_scores(decisions.pairs[: len(chances)], chances, 0.5)
    groups = doubts(replace(model, threshold=0.5), scores, made)
    assert [card.probability for card in groups["weak"].cards] == [0.55, 0.6, 0.7, 0.8]
    assert [card.probability for card in groups["near"].cards] == [0.45, 0.05, 0.04]
    assert [group.doubtful for group in groups.values()] == [4, 1, 0, 0]


def test_the_evidence_of_a_pair_adds_up_to_its_log_odds(linked):
    cards = [card for group in doubts(*linked).values() for card in group.cards]
    assert cards
    for card in cards:
        total = sum(row.evidence for row in card.rows) + sum(card.context.values()) + card.start
        assert 1 / (1 + math.exp(-total)) == pytest.approx(card.probability, abs=1e-4)


def test_a_pair_shows_the_cells_of_its_own_records_in_the_order_of_the_columns(linked):
    tables = [example(name).fill_null("") for name in ("customers", "accounts")]
    cards = doubts(*linked)["weak"].cards
    assert cards
    for card in cards:
        for table, id, side in zip(tables, card.ids, ("left", "right"), strict=True):
            cells = ["".join(piece.text for piece in getattr(row, side)) for row in card.rows]
            assert (id, *cells) == table.row(by_predicate=pl.col("id") == id)


def test_two_spellings_of_one_date_are_not_marked_nor_is_a_value_beside_a_blank():
    left = {"id": ["1"], "born": ["1980-03-07"], "name": ["Ann Lee"], "town": ["Figment"]}
    right = {"id": ["1", "2"], "born": ["7 March 80"] * 2, "name": ["Ann Kim"] * 2}
    model, scores, _ = link(pl.DataFrame(left), pl.DataFrame(right | {"town": ["", "Fableton"]}))
    [card] = doubts(model, scores, with_scores(np.array([[0, 1]]), [1], 0.5))["weak"].cards
    assert [(shown(row.left), shown(row.right)) for row in card.rows] == [
        ("1980-03-07", "7 March 80"),
        ("Ann [Lee]", "Ann [Kim]"),
        ("Figment", ""),
    ]


def test_a_wrong_label_is_shown_as_disputed():
    wrong = pl.DataFrame({"left_id": ["0001"], "right_id": ["A102"], "match": ["yes"]})
    disputed = doubts(*link(example("customers"), example("accounts"), wrong))["disputed"]
    assert [card.ids for card in disputed.cards] == [("0001", "A102")]


def test_a_pair_that_loses_under_one_to_one_is_shown_as_overruled(linked):
    model, scores = replace(linked[0], threshold=0.01), linked[1]
    free, assigned = (decide(scores, 0.01, Labels.none(), one_to_one=b) for b in (False, True))
    lost = free.match.sum() - assigned.match.sum()
    assert doubts(model, scores, assigned)["overruled"].doubtful == lost > 0


def test_a_field_of_noise_weighs_less_than_one_that_identifies(people):
    rng = np.random.default_rng(0)
    tables = [t.with_columns(noise=rng.choice(["red", "green", "blue"], len(t))) for t in people]
    model, scores, _ = link(*tables)
    fields = weights(model, scores)[: len(model.fields)]
    assert fields[-1].name == "noise"
    assert fields[0].agreeing > 0 > fields[0].differing


def test_a_field_says_how_often_it_is_filled_in_each_table(linked):
    [born] = [weight for weight in weights(*linked[:2]) if weight.name == "born"]
    assert born.filled == [example(n)["born"].count() / 80 for n in ("customers", "accounts")]


def test_one_table_shows_its_clusters_and_cuts_a_huge_one_short(review):
    model, scores, decisions = link(example("members"))
    clusters = np.array([1] * 50 + [2, 2, 3, 4, 5, 6])
    page = review(model, scores, replace(decisions, clusters=clusters))
    assert "6 records of 56 would remain" in page.text
    assert "Cluster 1: 50 records, of which the first 8 M01" in page.text
    assert "Cluster 2: 2 records M51" in page.text
    assert "Cluster 3" not in page.text


@pytest.mark.parametrize("names", [("customers", "accounts"), ("members",)])
def test_no_pairs_at_all_give_a_page_that_says_so(names, review):
    page = review(*link(*map(example, names), pairs=np.empty((0, 2), np.intp)))
    assert "0 matches among 0 scored pairs" in page.text
    assert "No labels were given" in page.text
    assert "Doubtful pairs" not in page.text


def test_a_million_pairs_give_a_small_page(linked, review):
    model, scores, _ = linked
    rng = np.random.default_rng(0)
    pairs = rng.integers(80, size=(1_000_000, 2)) + np.array([0, 80])
    page = review(model, scores, with_scores(pairs, rng.random(len(pairs)), model.threshold))
    assert "among 1,000,000 scored pairs" in page.text
    assert len(page.source) < 100_000


def test_long_cells_are_cut_short(review):
    rng = np.random.default_rng(0)
    words = ["".join(word) for word in rng.choice(list("abcdefgh"), (900, 6))]
    left, right = (
        pl.DataFrame({f"c{i}": map(" ".join, rng.choice(words, (2, 300))) for i in range(8)})
        for _ in "lr"
    )
    page = review(*link(left, right))
    assert left["c0"][0][:250] in page.text
    assert left["c0"][0][:350] not in page.text


def test_a_page_that_cannot_be_written_is_refused(linked, tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        write_review(tmp_path / "missing" / "review.html", *linked)


@pytest.mark.parametrize(
    ("value", "other", "expected"),
    [
        ("GARCÍA, José", "Jose Garcia", "GARCÍA, José"),
        ("Jose\u0301 Ruiz", "Jose Diaz", "José [Ruiz]"),
        ("Ольга Петрова", "Petrova Irina", "[Ольга] Петрова"),
        ("Bridget Walsh", "Bridget Wlsh", "Bridget W[a]lsh"),
        ("sony ps-lx350h black", "Sony PSLX350H", "sony ps-lx350h [black]"),
        ("01632 960776", "(01632) 960778", "01632 96077[6]"),
        ("राम शर्मा", "सीता शर्मा", "[राम] शर्मा"),
        ("a" * 40, "b", f"[{'a' * 30}]…"),
        ("", "b", ""),
    ],
)
def test_only_what_the_other_value_lacks_is_marked(value, other, expected):
    assert shown(marked(value, other, 30)) == expected
