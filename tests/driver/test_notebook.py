"""`adf.sql`, frames as tables, and warnings."""

import warnings

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import driver
from support.queries import refused

import adbc_datafusion as adf
from adbc_datafusion import dbapi


def test_one_result_takes_every_form_with_the_same_rows():
    result = adf.sql("SELECT value AS n, random() AS r FROM range(30000) WHERE value >= ?", [5])
    assert "The first 20 rows" in repr(result)
    rows = result.fetchall()
    assert [n for n, _ in sorted(rows)] == list(range(5, 30000))
    assert list(result.df().itertuples(index=False, name=None)) == rows
    assert result.pl().rows() == rows
    assert pa.table(result) == result.arrow()
    assert repr(result).endswith("The first 20 of 29,995 rows")


def test_showing_an_endless_result_reads_only_its_start():
    result = adf.sql(driver.ENDLESS)
    assert "|    19 |" in repr(result)
    assert result._repr_html_().count("<tr>") == 21


def test_the_display_escapes_and_shortens():
    result = adf.sql("""SELECT '<b>' AS "<i>", repeat('x', 99) AS long""")
    assert "<td>&lt;b&gt;</td>" in result._repr_html_()
    assert "<i>" not in result._repr_html_()
    assert f"| {'x' * 59}… |" in repr(result)


def test_the_first_row_is_fetched_without_the_rest():
    assert adf.sql(driver.ENDLESS).fetchone() == (0,)
    assert adf.sql("SELECT 1 WHERE false").fetchone() is None


def test_a_plan_is_shown_whole():
    result = adf.sql("EXPLAIN SELECT value % 3, count(*) FROM range(9) WHERE value < 5 GROUP BY 1")
    lines = [f"  {line}" for _, plan in result.fetchall() for line in plan.splitlines()]
    assert [line for line in repr(result).splitlines() if line[0] == " "] == lines
    assert "&lt; Int64(5)" in result._repr_html_()


def test_the_stream_can_be_taken_again():
    result = adf.sql("SELECT value FROM range(100000)")
    repr(result)
    assert duckdb.from_arrow(result).count("*").fetchall() == [(100000,)]
    assert len(pa.table(result)) == len(result.arrow()) == 100000


def test_a_write_runs_once(tmp_path):
    result = adf.sql(f"COPY (SELECT 1 AS n) TO '{tmp_path}/o/' STORED AS parquet")
    assert (repr(result), len(pa.table(result)), result.fetchall()) == ("Done", 0, [])
    assert adf.sql(f"FROM '{tmp_path}/o/'").fetchall() == [(1,)]


def test_a_failure_is_never_taken_for_the_end():
    with refused("INVALID_ARGUMENT", "nothing"):
        adf.sql("SELECT nothing")
    result = adf.sql("SELECT 1 / (value - 50000) FROM range(60000)")
    for _ in range(2):
        with refused("INVALID_DATA", "zero"):
            result.df()


def test_variants_are_python_values_in_pandas():
    frame = adf.sql("""SELECT 1 AS a, parse_json('{"k":[1]}') AS v, 2 AS b""").df()
    assert frame.to_dict("records") == [{"a": 1, "v": {"k": [1]}, "b": 2}]


def test_frames_are_tables_even_where_nothing_may_be_written():
    people = pd.DataFrame({"k": [1, 2, 3, 4], "name": list("abcd")})
    tables = {
        "p": people[people.k != 2],
        "q": pl.DataFrame({"k": [3], "town": ["Oslo"]}),
        "r": pa.table({"k": [3]}).to_reader(),
        "s": adf.sql("SELECT 3 AS k"),
    }
    with dbapi.connect(db_kwargs={"datafusion.read_only": True}, tables=tables) as conn:
        cursor = conn.execute("FROM p JOIN q USING (k) JOIN r USING (k) JOIN s USING (k)")
        assert cursor.fetchall() == [(3, "c", "Oslo")]
        with refused("UNAUTHORIZED", None):
            cursor.execute("DROP TABLE p")


def test_a_frame_is_never_a_list_of_paths_but_a_column_is(letters):
    with pytest.raises(ValueError, match="data frame"):
        adf.Csv(pd.DataFrame({"s.csv": [7]}))
    for column in (pd.Series, pl.Series):
        tables = {"t": column([str(letters / "0.parquet")])}
        assert adf.sql("SELECT count(*) FROM t", tables=tables).fetchall() == [(5,)]


def test_a_warning_is_given_once_at_the_callers_line(cursor, tmp_path, letters):
    (tmp_path / "d.csv").write_text("day\n01/02/2024\n03/04/2024\n")
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        cursor.execute(f"FROM '{tmp_path}/d.csv'").fetchall()
        cursor.execute(f"FROM '{letters}'").fetchall()
    assert [(each.category, each.filename) for each in given] == [(dbapi.Warning, __file__)]
    assert "date_formats" in str(given[0].message)
