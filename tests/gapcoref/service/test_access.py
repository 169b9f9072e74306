import socket

import pytest

from gapcoref.service.access import token_for

TOKEN, RECORD = "open:sesame", {"text": "Hi."}
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(autouse=True)
def no_token_of_the_users(monkeypatch):
    monkeypatch.delenv("GAPCOREF_TOKEN", raising=False)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "localhost.invalid"])
def test_another_host_is_refused_without_a_token(cli, monkeypatch, host):
    monkeypatch.setattr("gapcoref.service.server.listening_on", lambda *_: pytest.fail("it would listen"))
    code, _, error = cli("serve", "--host", host)
    assert code == 2
    assert "set GAPCOREF_TOKEN or give --token-file" in error


def test_a_token_file_as_an_editor_saves_it(tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfabc\r\n")
    assert token_for("127.0.0.1", tmp_path / "token") == "abc"


@pytest.mark.parametrize("token", ["", " ", "two words"])
def test_a_bad_token_is_not_taken_for_none(monkeypatch, token):
    monkeypatch.setenv("GAPCOREF_TOKEN", token)
    with pytest.raises(ValueError, match=r"^GAPCOREF_TOKEN: a token is one word"):
        token_for("127.0.0.1", None)


def test_a_port_in_use_is_one_error(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, error = cli("serve", "--port", taken.getsockname()[1])
    assert (code, error.count("\n")) == (2, 1)
    assert "address already in use" in error


@pytest.mark.parametrize(
    "path", ["/", "/health", "/docs", "/openapi.json", "/static-offline-docs/swagger-ui.css"]
)
def test_every_page_needs_the_token(locked_server, path):
    assert locked_server.get(path).status_code == 401
    assert locked_server.get(path, headers=BEARER).status_code == 200
    assert locked_server.get(path, auth=("anyone", TOKEN)).status_code == 200


@pytest.mark.parametrize(
    "sent", ["", "Bearer", "Bearer open", f"Bearer {TOKEN}x", TOKEN, "Bearer é", "Basic é="]
)
def test_a_wrong_token_is_refused(locked_server, sent):
    response = locked_server.post("/resolve", json=RECORD, headers={"Authorization": sent})
    assert response.status_code == 401
    assert "Bearer" in response.headers["WWW-Authenticate"]


@pytest.mark.parametrize(
    ("headers", "without_token", "with_token"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200, 200),
        ({"Host": "[::1]:8000"}, 200, 200),
        ({"Host": "site.invalid", "Origin": "http://site.invalid"}, 403, 200),
        ({"Host": "127.0.0.1.invalid"}, 403, 200),
        ({"Origin": "https://site.invalid"}, 403, 403),
        ({"Origin": "null"}, 403, 403),
        (
            {"Host": "localhost:8000", "Origin": "http://localhost:3000", "Sec-Fetch-Site": "same-site"},
            403,
            403,
        ),
        ({"Origin": "https://proxy.invalid", "Sec-Fetch-Site": "same-origin"}, 200, 200),
    ],
)
def test_host_and_origin(server, locked_server, headers, without_token, with_token):
    assert server.post("/resolve", json=RECORD, headers=headers).status_code == without_token
    assert locked_server.post("/resolve", json=RECORD, headers=headers | BEARER).status_code == with_token


def test_the_log_holds_no_text_and_no_token(locked_server):
    locked_server.post("/resolve?aliases=Quentin", json={"text": "Quentin won."}, headers=BEARER)
    locked_server.post("/resolve", json={"text": ["Quentin"]}, headers=BEARER)
    locked_server.post("/resolve", data='{"text": "Zoë"}'.encode("cp1252"), headers=BEARER)
    locked_server.get(f"/Quentin?token={TOKEN}", headers=BEARER)
    locked_server.get("/health")  # By its answer, the lines before it are written.
    log = locked_server.log.read_text()
    assert all(line in log for line in ("200 /resolve", "422 /resolve", "404 -"))
    assert "Quentin" not in log
    assert "sesame" not in log
    assert "warning" not in log
