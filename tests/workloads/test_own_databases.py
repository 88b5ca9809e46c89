"""The owner's pgbench script and queries, against dumps that the real pg_dump makes of synthetic data."""

import gzip

import pytest

from tests.support.definitions import shop_dumps


@pytest.fixture(scope="module")
def dumps():
    return shop_dumps()


def by_query(execution):
    return {each["params"]["query"]: each for each in execution["measurements"]}


def test_queries_as_people_save_them_and_no_row_leaves(definitions, dumps):
    definitions.write("shop.sql.gz", gzip.compress(dumps["-Fp"]))
    plain = "SELECT customer FROM orders WHERE id <= :most"
    files = {
        "q1.sql": f"{plain};",
        "q2.SQL": b"\xef\xbb\xbf-- Sales; by customer\r\n\\timing\r\n" + plain.encode() + b" -- the end\r\n\r\n",
        "q10.sql": f"SELECT pg_sleep(0.05); SELECT pg_sleep(0.05);\n{plain};",
        "writes.sql": "DELETE FROM orders;",
        "notes.txt": "Not a query.",
    }
    for name, text in files.items():
        definitions.write(f"q/{name}", text)
    definitions.write(
        "own.toml", "[parameters]\nmost = 3\n[sql]\ndump = 'shop.sql.gz'\nqueries = 'q'\nsame_answers = true"
    )
    tried = definitions.tried("own:samples=2")
    found = by_query(tried)
    assert list(found) == ["q1", "q2", "q10", "writes"]
    assert (found["q2"]["answer"], found["q2"]["plan"]) == (found["q1"]["answer"], found["q1"]["plan"])
    assert found["q1"]["plan"]
    assert (len(found["q10"]["samples"]), found["q10"]["plan"]) == (2, None)
    assert min(found["q10"]["samples"]) >= 100
    assert "read-only transaction" in found["writes"]["problem"]
    assert "private-" not in str(tried)
    assert by_query(definitions.tried("own:query=q1,most=4,samples=1"))["q1"]["answer"] != found["q1"]["answer"]


def test_a_script_writes_to_a_fresh_copy_of_a_dump_that_makes_its_database(definitions, dumps):
    definitions.write("shop.sql", dumps["--create"])
    # The third deletion would divide by zero.
    script = "DELETE FROM orders WHERE id = (SELECT max(id) FROM orders);\nSELECT 1 / (count(*) - :floor) FROM orders;"
    definitions.write("checkout.sql", script)
    recipe = "[parameters]\nfloor = 1997\n[pgbench]\nscript = 'checkout.sql'\ndump = 'shop.sql'\n"
    definitions.write("checkout.toml", recipe)
    assert "The dump makes shop. Name one with database = 'shop'." in definitions.tried("checkout")["problem"]
    definitions.write("checkout.toml", recipe + "database = 'shop'")
    for _ in range(2):
        tried = definitions.tried("checkout:clients=1,transactions=2")
        assert f"tps = {tried['measurements'][0]['samples'][0]:.6f}" in tried["output"]
    assert [each["role"] for each in tried["usage"]["by_role"]] == ["generator", "server"]
    assert "division by zero" in definitions.tried("checkout:clients=1,transactions=3")["problem"]


def test_a_script_without_a_dump_gets_pgbenchs_tables(definitions):
    definitions.write(
        "look.sql", "\\set aid random(1, 100000 * :scale)\nSELECT 1 / count(*) FROM pgbench_accounts WHERE aid = :aid;"
    )
    definitions.write("look.toml", "[pgbench]\nscript = 'look.sql'\nwrites = false")
    tried = definitions.tried("look:scale=1,transactions=20,warmup=0")
    assert (tried["status"], "actually processed: 80/80" in tried["output"]) == ("finished", True)


def test_a_damaged_dump_is_no_data(definitions, dumps, work_dir):
    packed = gzip.compress(dumps["-Fp"])
    definitions.write("cut.sql.gz", packed[: len(packed) // 2])
    definitions.write("q/one.sql", "SELECT 1")
    definitions.write("cut.toml", "[sql]\ndump = 'cut.sql.gz'\nqueries = 'q'")
    assert "cut.sql.gz could not be restored" in definitions.tried("cut")["problem"]
    assert not list(work_dir.glob("scratch/cut@*"))


def test_an_error_takes_no_value_from_the_machine(definitions, dumps):
    definitions.write("shop.dump", dumps["-Fc"])
    definitions.write("q/cast.sql", "SELECT (customer || chr(10) || customer)::int FROM orders")
    definitions.write("cast.toml", "[sql]\ndump = 'shop.dump'\nqueries = 'q'")
    definitions.write("null.sql", "UPDATE orders SET id = NULL, customer = customer || chr(10) || customer;")
    definitions.write("null.toml", "[pgbench]\nscript = 'null.sql'\ndump = 'shop.dump'")
    definitions.write("bad.sql", dumps["-Fp"].replace(b"customer text", b"customer integer"))
    definitions.write("bad.toml", "[sql]\ndump = 'bad.sql'\nqueries = 'q'")
    for name, cause in [
        ("cast", "invalid input syntax for type integer [withheld]"),
        ("null:clients=1,transactions=1", 'null value in column "id" of relation "orders" violates not-null'),
        ("bad", "invalid input syntax for type integer [withheld]"),
    ]:
        tried = definitions.tried(name)
        assert cause in (tried["problem"] or tried["measurements"][0]["problem"])
        assert "private-" not in str(tried)
