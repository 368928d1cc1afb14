import numpy as np
import pandas as pd
import polars as pl
import pytest

import relprior as rp

ANN = {"first_name": "Ann", "last_name": "Quixley", "born": "1970-01-02", "city": "Zeltow"}


def linked(left, right=None, labels=None, **options):
    return rp.RecordMatcher().fit(left, right, labels).link(left, right, **options)


def matches(result):
    return set(result.filter("match").select("left_id", "right_id").rows())


def f1(result, left, right):
    truth, found = {(i, i) for i in set(left["id"]) & set(right["id"])}, matches(result)
    return 2 * len(truth & found) / (len(truth) + len(found))


def labelled(result):
    return result.select("left_id", "right_id", match=pl.col("left_id") == pl.col("right_id"))


def test_it_links_without_labels_and_says_so(people):
    matcher = rp.RecordMatcher().fit(*people)
    result = matcher.link(*people)
    assert result.columns == ["left_id", "right_id", "probability", "match"]
    assert f1(result, *people) > 0.93
    assert "No labels" in matcher.summary()
    assert matcher.fields_.items() >= {"born": "date", "postcode": "code", "city": "text"}.items()


def test_with_a_few_labels_relatives_are_not_one_person(two_tables):
    left, right = two_tables(600, overlap=0.05)
    before = linked(left, right)
    labels = labelled(before.filter("match").sample(25, seed=0))
    assert f1(linked(left, right, labels), left, right) >= max(0.97, f1(before, left, right))


def test_tables_with_nobody_in_common_have_no_matches(two_tables):
    left, right = two_tables(100)[0], two_tables(100, seed=1)[0]
    assert not matches(linked(left, right))


@pytest.mark.parametrize("with_labels", [False, True])
def test_order_case_and_swapping_change_nothing(people, with_labels):
    left, right = people
    labels = labelled(linked(left, right)[40:80]) if with_labels else None
    expected = linked(left, right, labels, one_to_one=True).sort("left_id", "right_id")

    def disturbed(table):
        return table.sample(fraction=1, shuffle=True, seed=1).select(table.columns[::-1])

    swap = {"left_id": "right_id", "right_id": "left_id"}
    shouted = disturbed(right).select(pl.all().str.to_uppercase().name.to_uppercase())
    labels = disturbed(labels.rename(swap)) if with_labels else None
    result = linked(shouted, disturbed(left), labels, one_to_one=True)
    result = result.rename(swap).sort("left_id", "right_id")
    assert matches(result) == matches(expected)
    np.testing.assert_allclose(result["probability"], expected["probability"], atol=1e-4)


def test_blank_fields_are_no_evidence(probabilities):
    pairs = [(ANN | {"phone": ""}, ANN | {"phone": "-"}), (ANN | {"phone": "0172846395"},) * 2]
    blank, equal = probabilities(*pairs, column="evidence_phone")
    assert blank == 0 < equal


def test_blank_and_nearly_blank_records_do_not_match(probabilities, people):
    city = {"city": people[0]["city"].mode().sort()[0]}
    blank, nearly = probabilities(({"city": ""}, {"city": ""}), (city, city))
    assert blank == 0
    assert nearly < 0.3


@pytest.mark.parametrize("name", ["NA", "Null", "None", "nan"])
def test_a_name_that_looks_like_a_gap_is_text(probabilities, name):
    person = ANN | {"last_name": name}
    assert probabilities((person, person), column="evidence_last_name")[0] > 0


def test_other_scripts_tell_people_apart(probabilities):
    wei, fang = (
        {"first_name": a, "last_name": b, "city": c}
        for a, b, c in [("伟", "张", "北京市"), ("芳", "李", "上海市")]
    )
    same, different = probabilities(
        (wei, wei), (fang, wei | {"first_name": "敏", "last_name": "王"})
    )
    assert same > 0.5 > 0.1 > different


def test_shares_of_the_evidence_add_up_and_both_records_stand_side_by_side(people):
    result = linked(*people, details=True).head(50)
    assert result.columns[4:8] == [
        "left_first_name",
        "right_first_name",
        "left_last_name",
        "right_last_name",
    ]
    cities = dict(people[1].select("id", "city").rows())
    assert result["right_city"].to_list() == [cities[i] for i in result["right_id"]]
    shares = result.select(pl.selectors.starts_with("evidence_")).to_numpy()
    np.testing.assert_allclose(abs(shares).sum(axis=1), 1, atol=0.01)


def test_predict_answers_each_pair_in_order_whatever_else_is_asked(people):
    matcher = rp.RecordMatcher().fit(*people)
    asked = matcher.link(*people)[[300, 0, 300, 70]]
    assert matcher.predict(*people, asked).equals(asked)
    assert matcher.predict(*people, asked.clear()).schema == asked.schema


def test_pandas_in_gives_pandas_out_with_ids_of_the_same_type(people):
    left, right = (
        pd.DataFrame(table.to_dict(as_series=False)).astype({"id": int}) for table in people
    )
    left = left.assign(born=pd.to_datetime(left["born"])).set_axis(left.index[::-1])
    result = linked(left, right.replace("", np.nan))
    assert result["left_id"].dtype == left["id"].dtype
    expected = linked(*people)
    assert result["left_id"].astype(str).tolist() == expected["left_id"].to_list()
    np.testing.assert_allclose(result["probability"], expected["probability"])


def test_without_an_id_rows_are_numbered_from_one(people):
    left = people[0].drop("id").head(30)
    assert matches(linked(left, left.reverse())) == {(i, 31 - i) for i in range(1, 31)}


def test_columns_of_other_names_can_be_paired_and_joined(people):
    left, right = people
    name = pl.concat_str("last_name", "first_name", separator=", ")
    right = right.select("born", key="id", name=name, town="city")
    columns = {"first_name": "name", "last_name": "name", "city": "town"}
    matcher = rp.RecordMatcher(("id", "key"), columns=columns, ignore=["born"]).fit(left, right)
    assert list(matcher.fields_) == ["city", "name"]
    assert f1(matcher.link(left, right), *people) > 0.85
    assert f1(matcher.link(right, left), *people) > 0.85


def test_one_to_one_keeps_the_better_of_two_partners(people):
    left = people[0]
    twice = pl.concat([left.with_columns(id="copy" + pl.col("id"), phone=pl.lit("")), left])
    assert len(matches(linked(left, twice))) > 200
    assert matches(linked(left, twice, one_to_one=True)) == {(i, i) for i in left["id"]}


def test_duplicates_within_one_table_form_clusters(people):
    left, right = people
    table = pl.concat(
        [
            t.with_columns(id=mark + pl.col("id"))
            for mark, t in zip("abc", (left, right, left[:20]), strict=True)
        ]
    )
    found = linked(table).filter("match")
    assert (found["left_id"] != found["right_id"]).all()
    person = pl.col("left_id").str.slice(1)
    assert found.select((person == pl.col("right_id").str.slice(1)).mean()).item() > 0.8
    assert found.group_by(person).agg(pl.n_unique("cluster"))["cluster"].max() == 1
    assert found["cluster"].n_unique() > 60


@pytest.mark.parametrize("copies", [3, 50])
def test_exact_copies_all_match_however_many_they_are(people, copies):
    names = people[0].select(name=pl.concat_str("first_name", "last_name", separator=" "))
    table = pl.concat([pl.DataFrame({"name": ["Acme Widgets Ltd"] * copies}), names])
    found = linked(table).filter("match", cluster=1)
    assert set(found["left_id"]) | set(found["right_id"]) == set(range(1, copies + 1))
    assert matches(linked(table, table, one_to_one=True)) >= {(i, i) for i in range(1, copies + 1)}


def test_records_of_nothing_but_nulls_do_not_match(probabilities):
    nulls = dict.fromkeys(ANN, "NULL")
    assert probabilities((nulls, nulls)) == [0]


def test_odd_names_and_broken_text_are_no_obstacle():
    left = pl.DataFrame({"^a.*$": ["Acme", "Initech"]})
    right = pd.DataFrame({"^a.*$": ["Glob\ud800ex", "Acme"]}, dtype=object)
    assert matches(rp.RecordMatcher().fit(left, right).link(left, right)) == {(1, 2)}
    assert linked(left, left, details=True)["left_^a.*$"].n_unique() == 2


def test_a_pandas_index_can_be_the_id():
    table = pd.DataFrame({"id": [3, 1, 2], "name": ["Acme", "Initech", "Globex"]})
    result = linked(table.set_index("id"), table)
    assert sorted(result[result["match"]].iloc[:, :2].to_numpy().tolist()) == [
        [1, 1],
        [2, 2],
        [3, 3],
    ]


def test_labels_for_swapped_tables_get_a_warning(people):
    left, right = (table.drop("id") for table in people)
    with pytest.warns(rp.RelpriorWarning, match="in this order"):
        linked(right, left, linked(left, right).head(10))


def test_a_label_overrules_the_model_and_splits_a_cluster(people):
    table = pl.concat([people[0], *(people[0][:1].with_columns(id=pl.lit(i)) for i in "ab")])
    labels = pl.DataFrame({"left_id": ["b"], "right_id": ["a"], "match": ["no"]})
    found = matches(rp.RecordMatcher().fit(table).link(table, labels=labels))
    assert len([pair for pair in found if {"a", "b"} & set(pair)]) == 1


@pytest.mark.parametrize("answer", [True, False])
def test_labels_that_are_all_alike_and_repeated_work(people, answer):
    labels = labelled(linked(*people)).filter(match=answer).head(15)
    assert f1(linked(*people, pl.concat([labels, labels])), *people) > 0.93


def test_one_absurd_label_changes_no_other_decision(people):
    before = linked(*people)
    slip = before.tail(1).with_columns(match=True)
    assert matches(linked(*people, slip)) == matches(before)


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_tiny_tables_work(people, rows):
    left = people[0].head(rows)
    assert matches(linked(left, left)) == {(i, i) for i in left["id"]}
    assert matches(linked(left, people[0])) == {(i, i) for i in left["id"]}
    assert not matches(linked(left))


def test_a_saved_matcher_applies_to_next_months_tables(people, two_tables, tmp_path):
    labels = labelled(linked(*people)[40:80])
    matcher = rp.RecordMatcher(threshold=0.6, ignore=["city"]).fit(*people, labels)
    matcher.save(tmp_path / "matcher.safetensors")
    loaded, later = rp.load(tmp_path / "matcher.safetensors"), two_tables(150, seed=3)
    assert (repr(loaded), loaded.summary()) == (repr(matcher), matcher.summary())
    assert loaded.threshold_ == 0.6
    assert loaded.link(*later).equals(matcher.link(*later))
    assert f1(loaded.link(*later), *later) > 0.9


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda a, b: linked(pl.concat([a, a[:1].with_columns(id=pl.lit("z"))] * 2), b),
            r"repeats the id '\d+' of row 1\.",
        ),
        (
            lambda a, b: linked(a.select("id", "city"), b.select("id", "born")),
            "no column in common.*'city'.*'born'",
        ),
        (lambda a, b: linked(a.select("id")), "nothing to compare"),
        (lambda a, b: linked(a.clear(), b), "has 0 records"),
        (lambda a, b: linked(a.to_numpy(), b), "but it is a ndarray"),
        (lambda a, b: linked(a, one_to_one=True), "needs two tables"),
        (lambda a, b: rp.RecordMatcher("key").fit(a, b), "no column 'key'"),
        (lambda a, b: rp.RecordMatcher(ignore=["twon"]).fit(a, b), "no column 'twon'"),
        (lambda a, b: rp.RecordMatcher().fit(a, b).link(a.drop("city"), b), "no column 'city'"),
        (lambda a, b: rp.RecordMatcher().link(a, b), "not fitted"),
        (lambda a, b: rp.RecordMatcher(threshold=80), "it is 80"),
        (lambda a, b: rp.RecordMatcher(columns=["city"]), r"it is \['city'\]"),
    ],
)
def test_bad_input_is_named(people, call, message):
    with pytest.raises(rp.InputError, match=message):
        call(*people)
