"""The report in Chromium: no console message, no request, and escaped names."""

import csv
import json
import os
import shutil
import subprocess
import threading
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

DATASETS = Path(__file__).parents[3] / "datasets"
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--enable-logging=stderr",
    "--dump-dom",
]


class LoadedPage(HTMLParser):
    """The DOM, console messages and requests of a page loaded in Chromium."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        browser = shutil.which("chromium") or shutil.which("chromium-browser")
        assert browser, "install Chromium"
        log = page.with_suffix(".json")
        flags = [
            *FLAGS,
            f"--user-data-dir={page.parent / 'profile'}",
            f"--log-net-log={log}",
        ]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            flags.append("--no-sandbox")
        process = subprocess.run(
            [browser, *flags, page.as_uri()],
            capture_output=True,
            encoding="utf-8",
            check=True,
            timeout=120,
        )
        self.feed(process.stdout)
        self.console = [
            line for line in process.stderr.splitlines() if ":CONSOLE" in line
        ]
        # The browser's own requests have no initiator; those of a local page have "null".
        events = [
            event.get("params", {}) for event in json.loads(log.read_text())["events"]
        ]
        self.requests = [
            e["url"] for e in events if e.get("initiator") in ("null", "file://")
        ]

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data

    def assert_clean(self):
        assert self.console == []
        assert self.requests == []
        assert not self.tags & {"script", "img", "iframe", "q"}
        for name, value in self.attributes:
            assert not name.startswith(("on", "data-"))
            assert name not in ("href", "src") or value.startswith(("#", "data:"))


def write_report(arboret, directory, data, target):
    arboret("train", data, "--target", target, "--trees", 10, "-o", directory / "model")
    arboret("report", directory / "model", data, "-o", directory / "page.html")
    return directory / "page.html"


@pytest.mark.parametrize(
    ("name", "target", "chart"),
    [
        ("penguins", "species", "ROC curve"),
        ("german_credit", "class", "Lift"),
        ("concrete", "compressive_strength", "Residuals"),
    ],
)
def test_a_report_opens_cleanly(arboret, tmp_path, name, target, chart):
    page = LoadedPage(write_report(arboret, tmp_path, DATASETS / f"{name}.csv", target))
    page.assert_clean()
    assert chart in page.text
    assert {"svg", "details"} <= page.tags


def test_names_are_escaped(arboret, tmp_path):
    names = [
        "</title><q>好瓜</q>",
        '" data-x="1',
        "' data-y='1",
        "=a&amp;b\\",
        "<!--{{ 1 }}",
    ]
    with open(tmp_path / "data.csv", "w", newline="", encoding="utf-8") as file:
        rows = [[names[index % 5], names[index % 5], index % 7] for index in range(60)]
        csv.writer(file).writerows([names[:3], *rows])
    page = LoadedPage(write_report(arboret, tmp_path, tmp_path / "data.csv", names[0]))
    page.assert_clean()
    assert all(name in page.text for name in names)


def test_the_names_of_a_rare_positive_class_are_escaped(arboret, tmp_path):
    rare, common = '<q data-x="1">rare</q>', "<img src=x>"
    data, model, path = (tmp_path / name for name in ("data.csv", "model", "page.html"))
    with open(data, "w", newline="", encoding="utf-8") as file:
        rows = [[index % 7, common if index % 10 else rare] for index in range(210)]
        csv.writer(file).writerows([["x", "y"], *rows])
    write_report(arboret, tmp_path, data, "y")
    page = LoadedPage(path)
    page.assert_clean()
    for text in [f"Recall of {rare}", "is never predicted", "0.5 in use"]:
        assert text in page.text

    arboret("report", model, data, "--threshold", 0.01, "-o", path)
    page = LoadedPage(path)
    page.assert_clean()
    assert f"{rare} if its probability ≥ 0.01" in page.text
    assert "0.01 in use" in page.text


def test_console_messages_and_requests_are_detected(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.png"
        (tmp_path / "page.html").write_text(
            f'<img src="{url}"><svg><path d="MNaN"/></svg>'
        )
        page = LoadedPage(tmp_path / "page.html")
        server.shutdown()
    assert page.console
    assert url in page.requests
