import json

import pytest

ANSWER = json.dumps({"left": 0, "right": 1, "answer": "yes"})


def test_only_its_own_page_with_the_token_is_answered(serve, example):
    server = serve(example("members"))
    _, _, host, token, _ = server.url.split("/")
    assert host.startswith("127.0.0.1:")
    refused = [
        ("/api/answer", {}),
        (f"/{token[:-1]}/api/answer", {}),
        ("/%C3%A9/api/answer", {}),
        ("api/answer", {"Host": "rebound.example"}),
        ("api/answer", {"Host": "localhost.example", "Origin": "http://localhost.example"}),
        ("api/answer", {"Origin": "http://elsewhere.example"}),
        ("api/answer", {"Origin": "http://127.0.0.1:1"}),
        ("api/answer", {"Origin": "null"}),
    ]
    for path, headers in refused:
        response = server.request(path, ANSWER, **headers)
        assert response.status == 403, (path, headers)
        assert token.encode() not in response.content
    assert server.request("/download/labels.csv").status == 403
    assert server.rows() == []

    response = server.request("api/answer", ANSWER, Origin=f"http://{host}")
    assert server.rows() == ["M01,M02,1"]
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]


def test_a_malformed_request_is_refused_and_stores_nothing(serve, example):
    server = serve((example("customers"), example("accounts")))
    for body in (
        "",
        "[1]",
        "{",
        "\xff",
        *(ANSWER.replace("1", each) for each in ("-1", "160", "0")),
    ):
        assert server.request("api/answer", body).status == 400, body
    for path in ("api/entity?record=x", "api/entities?page=-1", "api/pair", "download/master.csv"):
        assert server.request(path).status == 400, path
    with pytest.raises(ValueError, match="one of each"):
        server.post("answer", left=0, right=1, answer="yes")
    with pytest.raises(ValueError, match="'maybe'"):
        server.post("answer", left=0, right=80, answer="maybe")
    assert server.rows() == []
