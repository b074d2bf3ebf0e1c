"""What planning costs, counted in plannings of the text and in calls."""

import cProfile
import pstats

import pytest
from datafusion import SessionContext
from support.queries import fetch

from adbc_datafusion._execution import run


@pytest.mark.parametrize(
    ("sql", "most"),
    [
        ("SELECT g, max(v::double) / 2, sum(id) FROM t WHERE id IN (1, v) GROUP BY ROLLUP (g)", 2),
        ("SELECT G, max(V) FROM t JOIN (SELECT k AS g, w FROM u) USING (g) GROUP BY 1", 2),
        ("SELECT id FROM t EXCEPT ALL SELECT k FROM u EXCEPT ALL SELECT w FROM u", 2),
        ("SELECT id, id FROM t WHERE EXISTS (SELECT 1 FROM u WHERE k = id) ORDER BY 2", 2),
        ("SELECT nvl(v, 0) FROM t WHERE id NOT IN (SELECT k FROM u WHERE w = g) OR id = 1", 4),
        (
            """WITH x AS (SELECT id, g FROM t), y AS (SELECT k AS id FROM u), z AS (SELECT 1 id)
            SELECT * FROM x JOIN y USING (id) FULL JOIN z USING (id)""",
            2,
        ),
        ("SELECT replace(n, ',', '.'), sum(id) FROM 'local.csv' GROUP BY 1", 3),
        ("SELECT id FROM 'local.csv' WHERE day = '12/25/2023' AND n = '1,5'", 3),
    ],
)
def test_a_text_is_planned_a_few_times(conn, monkeypatch, tmp_path, sql, most):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "local.csv").write_text("id;day;n\n1;12/25/2023;1,5\n")
    texts, plan = [], SessionContext.sql_with_options

    def recorded(context, text, *arguments):
        texts.append(text)
        return plan(context, text, *arguments)

    monkeypatch.setattr(SessionContext, "sql_with_options", recorded)
    fetch(conn, sql)
    assert 0 < len([text for text in texts if "__left" not in text]) <= most


@pytest.mark.parametrize(
    "result", ["id + {0} AS c{0}", "parse_json('1'):k{0}::int", "sum(v + {0})"]
)
def test_python_calls_grow_in_step_with_the_results(conn, monkeypatch, result):
    monkeypatch.setattr(run, "on_large_stack", lambda work, monitor: work())  # onto this thread

    def calls(count):
        with cProfile.Profile() as profile:
            fetch(conn, f"SELECT {', '.join(map(result.format, range(count)))} FROM t")
        return pstats.Stats(profile).total_calls

    calls(1)
    assert calls(300) <= 11 * calls(30)
