import asyncio
import base64
import sqlite3
from contextlib import aclosing, closing
from urllib.parse import unquote

import psycopg
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from deploy.services import TRIAGE
from tests.routing.given import ticket
from tests.tools.postgres import PASSWORD, running_postgres
from tests.web import Answer, Web
from triage_shared.profile import ProfileError, load_profile
from triage_shared.profile.model import Lookup
from triage_shared.profile.scope import Scope
from triage_tools.caller import Caller
from triage_tools.checks import tool_problems
from triage_tools.failure import ToolFailureError
from triage_tools.lookups import look_up
from triage_tools.settings import ToolSettings
from triage_tools.sources.rest import RestSource

ANA, BEN = "ana@example.test", "ben@example.test"
ROWS = [("J-1", ANA, "36.50"), ("J-2", BEN, "9.00"), ("J-3", ANA, "1.00"), ("J-3", ANA, "2.00")]
QUERY = "select id, email, price, ':id' as note from jobs where id = :id -- by :nothing else"
INSERT = "insert into jobs values " + ", ".join(map(repr, ROWS))


def business(folder, more=None, **lookup):
    job = {"arguments": {"id": "job_id"}, "owner": "job.email"} | lookup
    config = {
        "format": 1,
        "name": "Cycles",
        "teams": {"shop": {"on_call": True}},
        "categories": {"repair": {}},
        "fields": {"job_id": {"label": "job", "pattern": r"J-(\d)", "format": "J-{}"}},
        "lookups": {"job": job} | (more or {}),
    }
    (folder / "profile.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    (folder / "replies.yaml").write_text("greeting: Hi\nclosing: Bye\n")
    return load_profile(folder)


def tool_settings():
    """Reads the variables that the test has set by now."""
    return ToolSettings(mcp_timeout=60, mcp_patience=0)


async def receipts(profile, text, options=None):
    async with aclosing(Caller(profile, options or tool_settings())) as caller:
        return await look_up(caller, Scope(profile, ticket(profile, ANA, text, "repair")), False)


def in_ascii(url):
    """`initdb` chooses this encoding on a machine that sets no locale."""
    return url.removesuffix("postgres") + "ascii"


@pytest.fixture(scope="module")
def postgres():
    with running_postgres() as server:
        with psycopg.connect(server.url, autocommit=True) as database:
            database.execute("create database ascii encoding 'SQL_ASCII' template template0")
        for url in server.url, in_ascii(server.url):
            with psycopg.connect(url) as database:
                database.execute("create table jobs (id text, email text, price numeric(8, 2))")
                database.execute(INSERT)
        yield server


def api(call):
    if call.headers["authorization"] != "Bearer secret":
        return Answer({}, 401)
    name = unquote(call.path.removeprefix("/jobs/"))
    rows = [dict(zip(("id", "email", "price"), r, strict=True)) for r in ROWS if r[0] == name]
    return Answer(rows[0]) if rows else Answer({}, 404)


@pytest.fixture
def source(request, tmp_path, monkeypatch):
    """The keys of a lookup of `ROWS`, for the kind that the test names."""
    if request.param.startswith("postgres"):
        url = request.getfixturevalue("postgres").url
        monkeypatch.setenv("JOBS_DB", url if request.param == "postgres" else in_ascii(url))
        yield {"database": "${JOBS_DB}", "sql": QUERY}
    elif request.param == "sqlite":
        with closing(sqlite3.connect(tmp_path / "jobs.db")) as database:
            database.executescript(f"create table jobs (id, email, price); {INSERT}")
        yield {"database": "jobs.db", "sql": QUERY}
    elif request.param == "csv":
        lines = ["ID;Email;Price", *(";".join(row) for row in ROWS)]
        (tmp_path / "jobs.csv").write_text("\r\n".join(lines), "utf-16")
        yield {"csv": "jobs.csv"}
    else:
        monkeypatch.setenv("JOBS_TOKEN", "secret")
        with Web(api) as web:
            headers = {"Authorization": "Bearer ${JOBS_TOKEN}"}
            yield {"get": web.url + "/jobs/{id}", "headers": headers}


def kinds(*names):
    return pytest.mark.parametrize("source", names, indirect=True)


@kinds("postgres", "postgres in SQL_ASCII", "sqlite", "csv", "rest")
async def test_every_source_finds_withholds_and_misses_alike(source, tmp_path):
    profile = business(tmp_path, **source)
    assert await tool_problems(profile, tool_settings(), connect=True) == []
    found = [(await receipts(profile, text))[0] for text in ("J-1", "J-2", "J-9")]
    assert [receipt.status for receipt in found] == ["ok", "withheld", "not_found"]
    assert found[0].result["price"] == "36.50"
    async with aclosing(Caller(profile, tool_settings())) as caller:
        for value in ("J-1' or '1'='1", "%", "J-1'; --", "../jobs/J-1", "J-1?x", "J-1#", ""):
            assert await caller.call("job", {"id": value}) is None


@kinds("postgres", "sqlite", "csv")
async def test_two_rows_are_a_failure_unless_a_list_is_wanted(source, tmp_path):
    (one,) = await receipts(business(tmp_path, **source), "J-3")
    assert "2 rows match" in one.error.message
    (both,) = await receipts(business(tmp_path, **source, many=True, owner="job[0].email"), "J-3")
    assert [row["price"] for row in both.result] == ["1.00", "2.00"]


@kinds("postgres", "sqlite")
@pytest.mark.parametrize(
    "query",
    [
        "delete from jobs where id = :id returning *",
        "commit; delete from jobs where id = :id",
        "select no_such_function(id) from jobs where id = :id",
    ],
)
async def test_a_query_that_writes_or_is_wrong_fails_and_changes_nothing(source, query, tmp_path):
    profile = business(tmp_path, **source | {"sql": query})
    assert (await receipts(profile, "J-1"))[0].status == "failed"
    assert await tool_problems(profile, tool_settings(), connect=True)
    assert (await receipts(business(tmp_path, **source), "J-1"))[0].status == "ok"


@kinds("postgres", "sqlite")
async def test_an_endless_query_is_stopped(source, tmp_path):
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 1e9) "
    query = endless + "select max(i) from n, jobs where id = :id"
    profile = business(tmp_path, **source | {"sql": query})
    (receipt,) = await receipts(profile, "J-1", ToolSettings(mcp_timeout=0.3, mcp_patience=0))
    assert receipt.error.kind == "timeout"


@kinds("sqlite")
async def test_sqlite_reads_json(source, tmp_path):
    query = "select email, value from jobs, json_each('[7]') where jobs.id = :id"
    (receipt,) = await receipts(business(tmp_path, **source | {"sql": query}), "J-1")
    assert receipt.result == {"email": ANA, "value": 7}


@kinds("postgres")
async def test_lookups_ride_out_a_restart_of_postgres(source, postgres, tmp_path):
    profile = business(tmp_path, **source)
    async with aclosing(Caller(profile, ToolSettings(mcp_patience=60))) as caller:
        assert await caller.call("job", {"id": "J-1"})
        postgres.stop()
        scope = Scope(profile, ticket(profile, ANA, "J-1", "repair"))
        looking = asyncio.create_task(look_up(caller, scope, False))
        await asyncio.sleep(0.3)
        postgres.start()
        (receipt,) = await looking
    assert receipt.status == "ok" and receipt.attempts > 1


async def test_a_refused_login_is_named_without_its_password(postgres, tmp_path):
    profile = business(tmp_path, sql=QUERY, database=postgres.url.replace(PASSWORD, "hunter2"))
    [(_, why)] = await tool_problems(profile, tool_settings(), connect=True)
    assert "password authentication failed" in why and "hunter2" not in why


@kinds("csv")
async def test_a_csv_file_is_followed_and_a_broken_row_is_named(source, tmp_path):
    async with aclosing(Caller(business(tmp_path, **source), tool_settings())) as caller:
        assert (await caller.call("job", {"id": "j-1"}))["price"] == "36.50"
        (tmp_path / "jobs.csv").write_text(f"id,email,price\nJ-1,{ANA},40\n")
        assert (await caller.call("job", {"id": "J-1"}))["price"] == "40"
        (tmp_path / "jobs.csv").write_text(f"id,email,price\nZoe\u0308\xa01,{ANA},40\0\n")
        assert (await caller.call("job", {"id": "zoë 1"}))["price"] == "40"
        (tmp_path / "jobs.csv").write_text(f"id,email,price\nJ-1,{ANA},1,040\n")
        with pytest.raises(ToolFailureError) as failure:
            await caller.call("job", {"id": "J-1"})
    assert "line 2" in failure.value.error.message


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (Answer({}, 401), "bad_result"),
        (Answer({}, 302, {"location": "/elsewhere"}), "bad_result"),
        (Answer(b"Not found", 404, {"content-type": "text/html"}), "bad_result"),
        (Answer(b"Not found"), "bad_result"),
        (Answer({}, 429), "unreachable"),
        (None, "unreachable"),
    ],
)
async def test_a_failing_api_is_never_an_absent_record(answer, kind, tmp_path):
    with Web(lambda _: answer) as web:
        (receipt,) = await receipts(business(tmp_path, get=web.url + "/jobs/{id}"), "J-1")
    assert receipt.error.kind == kind
    assert {call.path for call in web.calls} == {"/jobs/J-1"}


async def test_no_value_changes_the_shape_of_a_request():
    values = []

    @settings(max_examples=150, derandomize=True)
    @given(st.text("./\\?#&=%2eE;@: \né{}$", max_size=6))
    def collect(value):
        values.append(value)

    collect()
    with Web(lambda _: Answer({})) as web:
        lookup = Lookup(get=web.url + "/jobs/{id}/parts?for={id}&all=1", arguments={"id": "x"})
        async with aclosing(RestSource(lookup, {})) as rest:
            sent = [value for value in values if await rest.fetch({"id": value}) is not None]
    assert len(sent) == len(web.calls) > 50
    for value, call in zip(sent, web.calls, strict=True):
        assert unquote(call.path).split("/") == ["", "jobs", value, "parts"]
        assert call.query == {"for": value, "all": "1"}


@pytest.mark.parametrize(
    ("lookup", "said"),
    [
        ({"get": "https://{id}.example.test/jobs"}, "in its path or query"),
        ({"get": "https://example.test{id}"}, "in its path or query"),
        ({"get": "https://example.test/jobs"}, "write {id}"),
        ({"get": "${UNSET_API}/jobs/{id}"}, "set the environment variable UNSET_API"),
        ({"sql": "select :name", "database": "x"}, ":name is not among"),
        ({"sql": "select :id", "database": "mysql://a:secret@b/c"}, "neither a postgresql"),
        ({"sql": "select :id"}, "go together"),
        ({"csv": "absent.csv"}, "there is no file"),
        ({}, "give one of"),
    ],
)
async def test_a_wrong_lookup_is_named_before_any_ticket(lookup, said, tmp_path):
    with pytest.raises(ProfileError, match=said) as error:
        profile = business(tmp_path, **lookup)
        profile.reject(await tool_problems(profile, tool_settings(), connect=False))
    assert "secret" not in str(error.value)


@kinds("sqlite")
async def test_triage_mcp_serves_the_lookups_to_any_host(source, tmp_path):
    business(tmp_path, **source)
    program = StdioServerParameters(
        command=str(TRIAGE[0]), args=[*TRIAGE[1:], "mcp", "-p", str(tmp_path)]
    )
    async with Client(program) as client:
        (tool,) = (await client.list_tools()).tools
        result = await client.call_tool("job", {"id": "J-1"})
    assert tool.annotations.read_only_hint
    assert result.structured_content["result"]["email"] == ANA


@kinds("csv")
async def test_a_remote_server_takes_client_credentials_beside_a_file(source, tmp_path):
    tokens = []

    def remote(call):
        if call.path == "/.well-known/oauth-authorization-server":
            ways = {"grant_types_supported": ["client_credentials"], "response_types_supported": []}
            return Answer({"issuer": web.url, "token_endpoint": web.url + "/token"} | ways)
        if call.path == "/token":
            if call.headers["authorization"] != "Basic " + base64.b64encode(b"id:key").decode():
                return Answer({"error": "invalid_client"}, 401)
            assert call.form["scope"] == "jobs.read"
            tokens.append(f"token-{len(tokens)}")
            return Answer({"access_token": tokens[-1], "token_type": "Bearer", "expires_in": 3600})
        if call.path != "/mcp" or call.method != "POST":
            return Answer({}, 404)
        if not tokens or call.headers["authorization"] != f"Bearer {tokens[-1]}":
            return Answer({}, 401, {"www-authenticate": 'Bearer error="invalid_token"'})
        hello = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "s", "version": "1"}}
        results = {
            "initialize": {"result": hello | {"capabilities": {"tools": {}}}},
            "tools/call": {"result": {"content": [], "structuredContent": {"id": "C-1"}}},
        }
        if "id" not in call.json:
            return Answer(b"", 202)
        unknown = {"error": {"code": -32601, "message": "Method not found"}}
        envelope = {"jsonrpc": "2.0", "id": call.json["id"]}
        return Answer(envelope | results.get(call.json["method"], unknown))

    customer = {"customer": {"tool": "find_customer", "arguments": {"email": "sender"}}}
    profile = business(tmp_path, customer, **source)
    with Web(remote) as web:
        oauth = {"mcp_issuer": web.url, "mcp_client_id": "id", "mcp_scopes": "jobs.read"}
        oauth |= {"mcp_url": web.url + "/mcp", "mcp_timeout": 60, "mcp_patience": 0}
        async with aclosing(Caller(profile, ToolSettings(**oauth, mcp_client_secret="key"))) as own:
            assert (await own.call("job", {"id": "J-1"}))["email"] == ANA
            assert await own.call("find_customer", {"email": ANA}) == {"id": "C-1"}
            tokens.append("the first token is revoked")
            assert await own.call("find_customer", {"email": ANA}) == {"id": "C-1"}
        _, refused = await receipts(profile, "J-1", ToolSettings(**oauth, mcp_client_secret="no"))
    assert "invalid_client" in refused.error.message
