"""Runs a model's SQL and ONNX exports, and compares them with `arboret predict`."""

import csv
import io
import json
import math
import random
from dataclasses import dataclass
from pathlib import Path

import onnx
import pandas as pd
from engines import connect, predict_csv, run_onnx


def read_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


@dataclass
class ExportedModel:
    """A trained model with its two exports."""

    arboret: object
    model: Path
    sql: str
    graph: onnx.ModelProto

    @classmethod
    def train(cls, arboret, directory, data, *options):
        model = directory / "model.arb"
        arboret("train", data, "-o", model, *options)
        return cls.export(arboret, model)

    @classmethod
    def export(cls, arboret, model):
        arboret("export", model, "-o", model.with_name("model.onnx"))
        graph = onnx.load(model.with_name("model.onnx"))
        onnx.checker.check_model(graph, full_check=True)
        return cls(arboret, model, arboret("export", model, "--format", "sql"), graph)

    def export_sql(self, *options):
        return self.arboret("export", self.model, "--format", "sql", *options)

    def list_queries(self, engine):
        """The query without a dialect, and the one in the engine's."""
        return [self.sql, self.export_sql("--dialect", engine)]

    def export_json(self):
        return json.loads(self.arboret("export", self.model, "--format", "json"))

    def predict_file(self, path, *options):
        """The rows that `arboret predict` writes, without the header."""
        output = self.arboret("predict", self.model, path, *options)
        return list(csv.reader(io.StringIO(output)))[1:]

    def predict_labels(self, rows):
        path = write_rows(self.model.with_name("rows.csv"), rows)
        return [row[0] for row in self.predict_file(path)]

    def run_onnx(self, frame):
        kinds = {
            field["name"]: field["kind"] for field in self.export_json()["features"]
        }
        return run_onnx(self.graph.SerializeToString(), frame, kinds)

    def get_categorical_flags(self):
        """Whether each input is categorical, by name."""
        inputs = self.graph.graph.input
        return {
            i.name: i.type.tensor_type.elem_type == onnx.TensorProto.STRING
            for i in inputs
        }

    def create_probes(self, rows):
        """Rows at and adjacent to each threshold, and with each column missing or unseen."""
        description = self.export_json()
        numeric = {
            field["name"]
            for field in description["features"]
            if field["kind"] == "number"
        }
        thresholds = {
            (node["feature"], node["threshold"])
            for tree in description["trees"]
            for node in tree["nodes"]
            if "threshold" in node and node["feature"] in numeric
        }
        choose, probes = random.Random(1).choice, []
        for name, threshold in sorted(thresholds):
            row = choose(rows)
            values = [
                math.nextafter(threshold, -math.inf),
                threshold,
                math.nextafter(threshold, math.inf),
            ]
            probes += [{**row, name: repr(value)} for value in values]
        for name, is_text in self.get_categorical_flags().items():
            cells = ["", "never seen"] if is_text else [""]
            probes += [{**choose(rows), name: cell} for cell in cells * 5]
        return probes

    def predict_in_sqlite(self, path):
        """The query runs as a subquery, so it must leave space on the parser's stack."""
        rows = read_rows(path)
        numbers = {
            name
            for name, is_text in self.get_categorical_flags().items()
            if not is_text
        }

        def convert_cell(name, cell):
            try:
                return float(cell) if name in numbers else cell or None
            except ValueError:
                return cell or None

        with connect("sqlite") as database:
            values = [[convert_cell(*cell) for cell in row.items()] for row in rows]
            database.create_table(dict.fromkeys(rows[0], ""), values)
            return database.get_predictions(f"SELECT prediction FROM ({self.sql})")

    def predict_in_duckdb(self, path):
        return predict_csv("duckdb", self.sql, path)

    def predict_in_postgres(self, path):
        return predict_csv("postgres", self.sql, path)

    def predict_in_onnx(self, path):
        return self.run_onnx(pd.DataFrame(read_rows(path)).replace("", None))

    def assert_matches_native(
        self, rows, engines=("onnx", "sqlite", "duckdb", "postgres")
    ):
        """Labels, values and probabilities must be bit-identical to the native ones."""
        path = write_rows(self.model.with_name("rows.csv"), rows)
        has_classes = len(self.graph.graph.output) == 2
        native = self.predict_file(path, *["--proba"] * has_classes)
        assert len(native) == len(rows)
        # `predict` puts an apostrophe before text that a spreadsheet would run.
        expected = [
            row[0].replace("'=", "=") if has_classes else float(row[0])
            for row in native
        ]
        for engine in engines:
            actual = getattr(self, f"predict_in_{engine}")(path)
            if engine == "onnx":
                if has_classes:
                    assert actual[1].tolist() == [
                        list(map(float, row[1:])) for row in native
                    ]
                actual = actual[0].tolist()
            mismatches = [
                row for row, a, b in zip(rows, actual, expected, strict=True) if a != b
            ]
            assert not mismatches, (
                f"{engine} differs on {len(mismatches)} rows, first {mismatches[0]}"
            )
