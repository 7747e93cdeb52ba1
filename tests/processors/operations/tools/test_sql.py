import sqlite3
from contextlib import closing

import psycopg
import pytest

from citestream.schemas.errors import CitestreamError, Outage
from tests.support.operations import TEXT, ask, perform, postgres, raises, tool
from tests.support.services import free_port

TABLES = """
    DROP TABLE IF EXISTS orders; DROP TABLE IF EXISTS ledger;
    CREATE TABLE orders (tenant text, id text, total integer);
    CREATE TABLE ledger (key text PRIMARY KEY, result text);
    INSERT INTO orders VALUES ('acme', 'A-1', 10), ('other', 'A-1', 99);
"""
FIND = "SELECT id, total FROM orders WHERE tenant = :tenant AND id = :id AND id LIKE '%'"
RAISE = "UPDATE orders SET total = total + 1 WHERE tenant = :tenant AND id = :id"
COUNT = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture(scope="module")
def server():
    with postgres() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def sql(request, tmp_path):
    if request.param == "sqlite":
        url = f"sqlite:///{tmp_path}/my orders?.db"
        with closing(sqlite3.connect(tmp_path / "my orders?.db")) as database:
            database.executescript(TABLES)
    else:
        url = request.getfixturevalue("server")
        with psycopg.connect(url) as database:
            database.execute(TABLES)

    def configured(statement, **settings):
        parameters = {"id": TEXT} if ":id" in statement else {}
        settings = {"timeout": 30, **settings}
        return tool("sql", url=url, statement=statement, parameters=parameters, **settings)

    return configured


async def total(sql):
    return (await perform(sql(FIND), id="A-1")).result["rows"][0]["total"]


async def test_a_statement_sees_its_own_tenant_and_values_stay_values(sql):
    assert (await perform(sql(FIND), id="A-1")).result == {"rows": [{"id": "A-1", "total": 10}]}
    assert (await perform(sql(FIND), id="' OR 1=1 --")).result == {"rows": []}
    with raises("bad_arguments"):
        await perform(sql(FIND), id="A-1", tenant="other")


async def test_a_statement_that_is_not_marked_as_writing_cannot_write(sql):
    with raises("receiver_refused"):
        await perform(sql(RAISE), id="A-1")
    assert await total(sql) == 10


async def test_a_ledger_makes_a_write_happen_once(sql):
    write = sql(f"{RAISE} RETURNING total", writes=True, ledger="ledger")
    assert await ask(write, "k1", id="A-1") is None
    done = await perform(write, "k1", id="A-1")
    assert done.result == {"rows": [{"total": 11}], "changed": 1}
    assert await ask(write, "k1", id="A-1") == await perform(write, "k1", id="A-1") == done
    assert await total(sql) == 11


async def test_a_write_whose_result_is_too_long_is_rolled_back(sql):
    write = sql(f"WITH x AS (SELECT 1) {RAISE} RETURNING '{'x' * 70_000}' AS long", writes=True)
    with raises("response_too_large"):
        await perform(write, id="A-1")
    assert await total(sql) == 10


async def test_endless_rows_and_endless_work_are_cut_off(sql):
    with raises("response_too_large"):
        await perform(sql(f"{COUNT} SELECT i FROM n WHERE :tenant = 'acme'"))
    with pytest.raises(CitestreamError, match=r"interrupted|timeout|within"):
        await perform(sql(f"{COUNT} SELECT max(i) FROM n WHERE :tenant = 'acme'", timeout=0.5))


async def test_postgres_types_become_json_without_loss(server):
    statement = "SELECT 0.10::numeric AS n, date '2027-01-02' AS d WHERE :tenant = 'acme'"
    done = await perform(tool("sql", url=server, statement=statement, timeout=30))
    assert done.result == {"rows": [{"n": "0.10", "d": "2027-01-02"}]}


async def test_a_database_that_is_away_is_an_outage(tmp_path):
    for url in f"sqlite:///{tmp_path}/gone.db", f"postgresql://a:hunter22@127.0.0.1:{free_port()}":
        with raises("receiver_unavailable", Outage) as caught:
            write = tool("sql", url=url, statement=RAISE, parameters={"id": TEXT}, writes=True)
            await perform(write, id="A-1")
        assert "hunter22" not in caught.value.message
    assert not list(tmp_path.iterdir())


async def test_columns_that_share_a_name_are_all_kept(sql):
    statement = "SELECT 1 AS id, 2 AS id, 3 AS id_2, 4 AS id WHERE :tenant = 'acme'"
    done = await perform(sql(statement))
    assert done.result == {"rows": [{"id": 1, "id_3": 2, "id_2": 3, "id_4": 4}]}


async def test_a_figure_in_a_json_column_is_not_rounded(server):
    statement = "SELECT '[12345678901234567.89, 1.5]'::jsonb AS sums WHERE :tenant = 'acme'"
    done = await perform(tool("sql", url=server, statement=statement, timeout=30))
    assert done.result == {"rows": [{"sums": ["12345678901234567.89", 1.5]}]}
