"""Only `store/runs/writer.py` adds rows to the tables of runs. A backup copies whole tables, and names none."""

import ast
import re
from pathlib import Path

import pytest

import mitigauge
from mitigauge.store.models.results import RawOutput, Result, Series, StoredExecution
from mitigauge.store.models.runs import FrozenSetting, Run, Trial, TrialState

MODELS = (Run, FrozenSetting, Trial, TrialState, StoredExecution, RawOutput, Series, Result)
TABLES = "|".join(model.__tablename__ for model in MODELS)
BACKEND = Path(mitigauge.__file__).parent


def additions(source):
    """Lists the code that constructs one of the models, or that inserts or copies rows into its table."""
    nodes = list(ast.walk(ast.parse(source)))
    imported = {
        alias.asname or alias.name: f"{node.module}.{alias.name}"
        for node in nodes
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }

    def is_of_a_model(node):
        first, dot, rest = ast.unparse(node).partition(".")
        name = re.sub(r"\.__table(name)?__.*", "", imported.get(first, first) + dot + rest)
        is_model = name in {f"{model.__module__}.{model.__name__}" for model in MODELS}
        return is_model or bool(re.fullmatch(f"'({TABLES})'", name))

    def adds(node):
        if isinstance(node, ast.Constant):
            return re.search(rf"(INSERT INTO|COPY) ({TABLES})\b", str(node.value))
        if not isinstance(node, ast.Call):
            return False
        is_insertion = re.search(r"\b(insert|copy_rows|add_missing)$", ast.unparse(node.func))
        return is_of_a_model(node.func) or (is_insertion and any(map(is_of_a_model, node.args)))

    return [ast.unparse(node) for node in nodes if adds(node)]


def test_only_the_writer_adds_to_the_tables_of_runs():
    sources = {str(path.relative_to(BACKEND)): path.read_text() for path in BACKEND.rglob("*.py")}
    found = {name: additions(source) for name, source in sources.items() if "mitigauge.store" in source}
    found = {name: code for name, code in found.items() if code}
    assert list(found) == ["store/runs/writer.py"], found


@pytest.mark.parametrize(
    "source",
    [
        "from mitigauge.store.models.runs import Trial\ndb.add(Trial(round=1))",
        "from mitigauge.store.models.runs import Run as Row\ndb.execute(insert(Row), rows)",
        "from mitigauge.store.models import runs\ntrial.states.append(runs.TrialState())",
        "from mitigauge.store.models.runs import Trial\ndb.execute(Trial.__table__.insert(), rows)",
        "from mitigauge.store.models.results import Result\ncopy_rows(db, Result.__tablename__, types, rows)",
        "add_missing(db, 'series', rows)",
        "db.execute(text('INSERT INTO trials (id) VALUES (1)'))",
    ],
)
def test_each_way_of_adding_a_row_is_noticed(source):
    assert additions(source)
