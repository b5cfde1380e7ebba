"""The tables of the accuracy suite, as pandas frames with their own categories and missing values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from .cases import TARGETS, find_known_csv
from .sources import read_r_table

CSV_NAMES = [
    "penguins",
    "vote",
    "soybean",
    "german_credit",
    "spam",
    "letter",
    "titanic",
    "adult",
    "concrete",
    "housing",
]
REGRESSION_NAMES = {"concrete", "housing", "Wage", "CPS1988"}
# Columns that identify a row, or that restate the target.
EXCLUDED_COLUMNS = {"titanic": ["PassengerId", "Name"], "cells": ["case"], "Wage": ["logwage"]}
FLIGHT_FEATURES = [
    "month",
    "day",
    "sched_dep_time",
    "sched_arr_time",
    "carrier",
    "flight",
    "tailnum",
    "origin",
    "dest",
    "distance",
]


@dataclass(frozen=True)
class AccuracyTable:
    name: str
    target: str
    read_frame: Callable[[], pd.DataFrame]
    path: Path | None = None

    def list_files(self) -> list[Path]:
        return [self.path] if self.path else []

    def is_regression(self) -> bool:
        return self.name in REGRESSION_NAMES

    def load(self) -> tuple[pd.DataFrame, pd.Series]:
        """The features, with text as categories, and the target: floats or class codes."""
        x = self.read_frame().drop(columns=EXCLUDED_COLUMNS.get(self.name, []))
        x = x.reset_index(drop=True)
        y = x.pop(self.target)
        x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
        return x, y.astype(float) if self.is_regression() else y.astype("category").cat.codes


def read_flights() -> pd.DataFrame:
    """Every fourth flight that arrived, and whether it was over 15 minutes late."""
    flights = read_r_table("nycflights13", "flights").dropna(subset="arr_delay").iloc[::4]
    return flights[FLIGHT_FEATURES].assign(is_late=flights["arr_delay"] > 15)


def list_tables(data: Path | None) -> list[AccuracyTable]:
    def describe_csv(name: str) -> AccuracyTable:
        path = find_known_csv(name, data).path
        return AccuracyTable(name, TARGETS[name], partial(pd.read_csv, path), path)

    def describe_r_table(package: str, name: str, target: str) -> AccuracyTable:
        return AccuracyTable(name, target, partial(read_r_table, package, name))

    return [
        *map(describe_csv, CSV_NAMES),
        describe_r_table("modeldata", "lending_club", "Class"),
        describe_r_table("modeldata", "cells", "class"),
        describe_r_table("ISLR", "Wage", "wage"),
        describe_r_table("AER", "CPS1988", "wage"),
        AccuracyTable("flights", "is_late", read_flights),
    ]
