"""The benchmark cases. Each is an input and the forest's parameters."""

from dataclasses import dataclass, replace
from pathlib import Path

from .paths import CACHE, DATASETS
from .sources import (
    Csv,
    Dense,
    DoctorVisits,
    FashionMnist,
    MultiOutputCsv,
    MultiOutputSynthetic,
    OneHotCsv,
    RTable,
    Source,
    SparseSynthetic,
    Synthetic,
)

TARGETS = {
    "adult": "income",
    "concrete": "compressive_strength",
    "german_credit": "class",
    "housing": "median_house_value",
    "letter": "letter",
    "penguins": "species",
    "soybean": "class",
    "spam": "type",
    "titanic": "Survived",
    "vote": "Class",
}


@dataclass(frozen=True)
class Parameters:
    """Every worker is given each field that is set, and translates it for its library."""

    trees: int = 100
    model: str | None = None  # "extra-trees" or "cart" in place of a random forest.
    features: int | None = None  # The number sampled at each node.
    criterion: str | None = None
    max_depth: int | None = None
    class_weight: str | None = None
    weighted: bool = False
    oob: bool = False
    defaults: bool = False  # arboret alone keeps its default out-of-bag scoring and shrinkage.
    min_samples_leaf: int | None = None
    monotonic: str | None = None  # The sign of each feature's constraint, separated by commas.
    quantiles: str | None = None  # Those that a quantile forest predicts, separated by commas.


@dataclass(frozen=True)
class Case:
    name: str
    source: Source
    parameters: Parameters = Parameters()
    group: str = "standard"  # Each group has its own geometric mean.
    also_raw: bool = False  # Whether arboret also runs on the file's own categories and NaNs.


WIDE = [
    Case(name, source, parameters, group="wide")
    for name, source, parameters in [
        ("rows150", Synthetic(150, 150, features=4, classes=3), Parameters(100)),
        ("features20k", Synthetic(500, 500, features=20_000), Parameters(20)),
        ("zeros", Synthetic(features=100, zeros=0.95), Parameters(10)),
        ("classes200", Synthetic(classes=200), Parameters(10)),
        ("minority", Synthetic(minority=0.01), Parameters(20)),
        ("heavy-tails", Synthetic(classes=0, heavy_tails=True), Parameters(10)),
        ("every-feature", Synthetic(classes=0), Parameters(10, features=28)),
        ("missing", Synthetic(missing=0.3), Parameters(10)),
        ("levels5", Synthetic(categories=8, levels=5), Parameters(10)),
        ("levels100", Synthetic(categories=8, levels=100), Parameters(10)),
        ("levels5000", Synthetic(categories=8, levels=5_000), Parameters(10)),
        ("entropy", Synthetic(classes=4), Parameters(10, criterion="entropy")),
        ("weights", Synthetic(), Parameters(10, weighted=True)),
        ("class-weights", Synthetic(minority=0.1), Parameters(10, class_weight="balanced")),
        ("depth8", Synthetic(), Parameters(20, max_depth=8)),
        ("extra-trees", Synthetic(), Parameters(20, model="extra-trees")),
        ("one-tree", Synthetic(), Parameters(1, model="cart", features=28)),
        ("out-of-bag", Synthetic(), Parameters(20, oob=True)),
        ("defaults", Synthetic(), Parameters(20, defaults=True)),
    ]
]
REGRESSION = [
    Case(
        name,
        RTable(CACHE / name / f"{name}.csv", target, package=package),
        group="regression",
        also_raw=True,
    )
    for package, name, target in [
        ("ggplot2", "diamonds", "price"),
        ("stevedata", "gss_wages", "realrinc"),
    ]
]
SIZES = {"dense10k": 10_000, "dense100k": 100_000, "dense1m": 1_000_000, "dense5m": 5_000_000}
SCALE = {
    name: Case(name, Dense(rows, min(rows // 10, 100_000)), Parameters(10))
    for name, rows in SIZES.items()
}


def find_known_csv(name: str, data: Path | None) -> Csv:
    """The file of this name in the data directory, or else among the project's datasets."""
    directory = data if data and (data / f"{name}.csv").exists() else DATASETS
    return Csv(directory / f"{name}.csv", TARGETS[name])


def list_capability_cases(data: Path | None) -> list[Case]:
    """The cases of sparse input, constraints, criteria, several targets and quantiles."""
    adult, housing = find_known_csv("adult", data), find_known_csv("housing", data)
    adult_targets = MultiOutputCsv(adult.path, ("income", "sex", "relationship"))
    housing_targets = MultiOutputCsv(housing.path, ("median_house_value", "median_income"))
    # House values increase with rooms and income, and decrease with population.
    housing_signs = "0,0,0,1,0,-1,0,1,0"
    # Features 0 and 1 interact, the next 12 increase the target, and the rest are noise.
    synthetic_signs = ",".join("00" + "1" * 12 + "0" * 14)
    poisson = Parameters(criterion="poisson", min_samples_leaf=5)
    absolute_error = Parameters(criterion="absolute_error")
    quantiles = Parameters(quantiles="0.05,0.5,0.95")
    cases: list[tuple[str, Source, Parameters]] = [
        ("sparse-adult", OneHotCsv(adult), Parameters(20)),
        ("sparse-synthetic", SparseSynthetic(), Parameters(4)),
        ("monotonic-housing", housing, Parameters(monotonic=housing_signs)),
        ("monotonic-synthetic", Synthetic(), Parameters(20, monotonic=synthetic_signs)),
        ("poisson-visits", DoctorVisits(), poisson),
        ("poisson-synthetic", Synthetic(classes=0, counts=True), replace(poisson, trees=10)),
        ("multi-regression-housing", housing_targets, Parameters(50)),
        ("multi-regression-synthetic", MultiOutputSynthetic(), Parameters(10)),
        ("multi-classification-adult", adult_targets, Parameters(50)),
        ("multi-classification-synthetic", MultiOutputSynthetic(classes=3), Parameters(10)),
        ("absolute-error-housing", housing, replace(absolute_error, trees=20)),
        (
            "absolute-error-synthetic",
            Synthetic(classes=0, heavy_tails=True),
            replace(absolute_error, trees=4),
        ),
        ("quantile-housing", housing, quantiles),
        ("quantile-housing-leaf5", housing, replace(quantiles, min_samples_leaf=5)),
    ]
    return [Case(*case, group="capabilities") for case in cases]


def list_cases(data: Path | None, targets: dict[str, str]) -> list[Case]:
    """The standard and regression cases, then one for each other CSV file in the data directory."""
    cases = [
        Case("letter", find_known_csv("letter", data)),
        Case("adult", find_known_csv("adult", data), also_raw=True),
        Case("spam", find_known_csv("spam", data)),
        Case("housing", find_known_csv("housing", data), also_raw=True),
        Case("fashion", FashionMnist(), Parameters(trees=20)),
        Case("dense200k", Dense(200_000, 50_000), Parameters(trees=20)),
        SCALE["dense1m"],
        *REGRESSION,
    ]
    used = {path for case in cases for path in case.source.list_files()}
    extra = sorted(set(data.glob("*.csv")) - used) if data else []
    if unknown_targets := targets.keys() - {path.stem for path in extra}:
        raise SystemExit(
            f"--target names {sorted(unknown_targets)}, but --data has no such extra file"
        )
    taken = {case.name for case in cases}
    for path in extra:
        name = path.name if path.stem in taken else path.stem
        cases.append(Case(name, Csv(path, (TARGETS | targets).get(path.stem)), group="extra"))
    return cases
