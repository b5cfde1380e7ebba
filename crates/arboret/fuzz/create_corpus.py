"""Writes seed inputs for both fuzz targets to `corpus/`. It needs pyarrow, openpyxl and `arboret`."""

import datetime
import decimal
import shutil
import subprocess
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

FUZZ = Path(__file__).parent
DATASETS = FUZZ / "../../../datasets"
MODELS = FUZZ / "../../cli/tests/models"
TEXT_COLUMNS = [
    ["1,234.5", "-", "(7)", "-999"],
    ["2.500,5", "1.200", "NA", "3"],
    ["8.90%", "12 %", "0", "?"],
    ["$1,200", "-$3", "$4.5", "none"],
    ["1/20/55", "6/20/75", "6/25/99", ""],
    ["Apr-2010", "2015-01", "2015Q1", "1900-01-01"],
    ["2024-01-31T10:30:00+05:30", "2024-02-01 5:00 PM", "31 Jan 2024", "NaT"],
    ["TRUE", "false", "True", "null"],
    ["GPL", "Gpl", "Zürich", "007"],
]
TYPED_COLUMNS = [
    [1.5, None, -999.0, 2.0],
    [1, 2, None, 2**60],
    [True, False, None, True],
    ["red", "blue", None, "red"],
    [decimal.Decimal("1.25")] * 4,
    [datetime.date(2024, 1, day) for day in range(1, 5)],
    [datetime.datetime(2024, 1, 1, hour) for hour in range(4)],
    [datetime.time(hour) for hour in range(4)],
    [datetime.timedelta(hours=hour) for hour in range(4)],
]
CLASSES = ["a", "b", "a", "b"]
PENGUIN_MODELS = {
    "quantiles": "--target body_mass_g --quantile-forest",
    "monotonic": "--target body_mass_g --monotonic flipper_length_mm=increasing",
    "absolute-error": "--target body_mass_g --criterion absolute-error",
    "numeric-targets": "--target body_mass_g --target flipper_length_mm",
    "class-targets": "--target species --target island",
}


def write_tables(directory: Path) -> None:
    shutil.copy(DATASETS / "weather.csv", directory)
    (directory / "arff").write_text(
        "@relation r\n@attribute x real\n@attribute y {a,b}\n@data\n1,a\n?,b\n"
    )
    for index, cells in enumerate(TEXT_COLUMNS):
        delimiter = ",;\t "[index % 4]
        rows = [
            f'"{cell}"{delimiter}{label}'
            for cell, label in zip(cells, CLASSES, strict=True)
        ]
        (directory / f"text-{index}").write_text("\n".join([f"x{delimiter}y", *rows]))
        (directory / f"typed-{index}").write_bytes(
            b"\xfc\x02" + "\n".join(cells).encode()
        )
    codecs = ["none", "snappy", "zstd", "gzip", "lz4", "brotli", "none", "none", "none"]
    for index, (values, codec) in enumerate(zip(TYPED_COLUMNS, codecs, strict=True)):
        table = pa.table({"x": values, "y": CLASSES})
        path = directory / f"parquet-{index}"
        pq.write_table(
            table, path, compression=codec, store_schema=False, write_statistics=False
        )
    ordered = (
        pa.array(CLASSES)
        .dictionary_encode()
        .cast(pa.dictionary(pa.int8(), pa.utf8(), True))
    )
    pq.write_table(
        pa.table({"x": ordered, "y": CLASSES}), directory / "parquet-ordered"
    )

    workbook = openpyxl.Workbook()
    for row in [
        ["x", "day", "y"],
        [1.5, datetime.date(2024, 1, 1), True],
        [2, None, False],
    ]:
        workbook.active.append(row)
    workbook.active.merge_cells("B2:B3")
    workbook.save(directory / "xlsx")
    with zipfile.ZipFile(directory / "xlsx") as archive:
        (directory / "sheet").write_bytes(archive.read("xl/worksheets/sheet1.xml"))


def write_models(directory: Path) -> None:
    for path in MODELS.glob("*.model"):
        shutil.copy(path, directory)
    flags = [
        "--target",
        "play",
        "--missing",
        "-999",
        "--ordinal",
        "temperature=cool,mild,hot",
        "--model",
    ]
    for model in ["cart", "id3", "c45", "forest --trees 2"]:
        output = directory / f"format-2-{model.split()[0]}"
        command = ["arboret", "train", DATASETS / "weather.csv", *flags, *model.split()]
        subprocess.run([*command, "-o", output], check=True, capture_output=True)
    for name, flags in PENGUIN_MODELS.items():
        command = ["arboret", "train", DATASETS / "penguins.csv", *flags.split()]
        command += ["--trees", "2", "--max-depth", "2", "-o", directory / name]
        subprocess.run(command, check=True, capture_output=True)


if __name__ == "__main__":
    for name, write in [("table", write_tables), ("model", write_models)]:
        (FUZZ / "corpus" / name).mkdir(parents=True, exist_ok=True)
        write(FUZZ / "corpus" / name)
