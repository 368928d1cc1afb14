import time

import pytest

import relprior as rp


def test_one_undo_restores_every_row_that_a_change_replaced(serve, example, tmp_path):
    rows = ["why;right_id;left_id;match", '"twins;\r\nsurely";M02;M01;no', "later;M04;M03;"]
    (tmp_path / "labels.csv").write_bytes("".join(f"{row}\r\n" for row in rows).encode())
    server = serve(example("members"))
    before, counts = sorted(server.labels.read_bytes().split(b"\n")), server.get("status")["counts"]
    last = server.post("join", left=0, right=1)["last"]
    assert {0, 1} <= server.members(0)
    assert "twins" not in server.labels.read_text()
    assert server.post("undo", number=last["number"])["counts"] == counts
    assert sorted(server.labels.read_bytes().split(b"\n")) == before


def test_two_tabs_leave_one_answer_and_neither_undoes_what_it_has_not_seen(serve, example):
    server = serve(example("members"))
    first = server.post("answer", left=0, right=1, answer="yes")["last"]
    second = server.post("answer", left=1, right=0, answer="no")["last"]
    assert server.rows() == ["M01,M02,0"]
    with pytest.raises(rp.InputError, match="Another tab"):
        server.post("undo", number=first["number"])
    server.post("undo", number=second["number"])
    assert server.rows() == ["M01,M02,1"]


def test_an_edit_to_the_file_is_followed_and_a_faulty_one_is_named_and_kept(serve, example):
    server = serve(example("members"))
    server.labels.write_text(faulty := "left_id,right_id,match\nM01,M99,1\n")
    with pytest.raises(rp.InputError, match="M99"):
        server.post("answer", left=2, right=3, answer="no")
    assert server.labels.read_text() == faulty
    server.labels.write_text(faulty.replace("M99", "M02"))
    assert server.get("pair", left=1, right=0)["answer"] == "yes"


def test_answers_teach_the_matcher_in_the_background(serve, example, monkeypatch):
    monkeypatch.setattr("relprior.records.review.live.learner.PAUSE", 0)
    server = serve(example("members"))
    pair = server.get("question")["pair"]
    left, right = (each["record"] for each in pair["records"])
    server.post("answer", left=left, right=right, answer="yes")
    assert any(time.sleep(0.1) or not server.get("status")["learning"] for _ in range(1200))
    learned = server.get("pair", left=left, right=right)["opinion"]["probability"]
    assert learned > pair["opinion"]["probability"]


def test_answers_are_still_saved_when_learning_fails(serve, example, monkeypatch):
    def fail(*_):
        raise MemoryError

    server = serve(example("members"))
    monkeypatch.setattr("relprior.records.labels.asking.taught", fail)
    server.post("answer", left=0, right=1, answer="no")
    assert b"stopped learning" in server.request("download/matches.csv").content
    assert "MemoryError" in server.post("answer", left=0, right=2, answer="no")["problem"]
    assert len(server.table("labels")) == 2
