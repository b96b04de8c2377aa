"""The page, read as a browser reads it."""

from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import confusion_matrix, multilabel_confusion_matrix

from ceptron import load


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.rows = [], [], []
        self.text = ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag == "tr":
            self.rows.append([])
        self.links += [
            value
            for name, value in attributes
            if name.endswith(("src", "href")) or name.startswith("on")
        ]

    def handle_data(self, data):
        self.text += data
        if data.strip() and self.lasttag == "td":
            self.rows[-1].append(data)


def test_users_text_stays_text_and_the_page_is_offline(run, blobs):
    names = ["<script>x</script>", "$a_{1 $", '"><img src=x>', "_温度 & co", "{{ 7 * 7 }}"]
    labels = np.array(["</svg><i>", "$\\frac$", "_under"])[blobs[1]]
    pl.DataFrame(blobs[0], schema=names).with_columns(pl.Series("<u>y", labels)).write_csv("t.csv")
    run("train t.csv --out m --solver lbfgs --hidden 4 --report r.html")
    page = Page("r.html")
    assert not {"script", "img", "i", "u", "link"} & set(page.tags)
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert all(text in page.text for text in [*names, *labels])
    assert page.tags.count("svg") >= 7


@pytest.mark.parametrize(
    "targets", ["--target level", "--target level --target damp", "--target heated --target high"]
)
def test_every_task_has_a_report(run, mixed, targets):
    mixed.with_columns(high=pl.col("level") > 2).write_csv("t.csv")
    run(f"train t.csv {targets} --out m --members 2 --report r.html")
    assert ("Confusion by label" if "high" in targets else "Residuals") in Page("r.html").text


@pytest.mark.parametrize("targets", [["kind"], ["a", "b"]])
def test_the_tables_count_as_scikit_learn_does(run, rng, targets):
    X = rng.normal(size=(400, 3))
    noisy = X + rng.normal(0, 0.7, X.shape)
    table = pl.DataFrame(X).with_columns(
        kind=np.array(["x", "y", "z"])[noisy.argmax(axis=1)], a=noisy[:, 0] > 0, b=noisy[:, 1] > 1
    )
    table = table.select(*table.columns[:3], *targets)
    table[:200].write_csv("t.csv")
    new = table[200:]
    new.write_csv("new.csv")
    flags = " ".join(f"--target {name}" for name in targets)
    run(f"train t.csv {flags} --out m --solver lbfgs --hidden 3 --seed 0")
    run("report m new.csv --out r.html")

    truth, predicted = new[targets].to_numpy(), load("m").predict(new)
    if targets == ["kind"]:
        counts = confusion_matrix(truth.ravel(), predicted)
        recalls = counts.diagonal() / counts.sum(axis=1)
        rivals = (counts - np.diag(counts.diagonal())).argmax(axis=1)
        expected = [
            ["xyz"[k], str(counts[k].sum()), f"{recalls[k]:.1%}", "xyz"[rivals[k]]]
            for k in recalls.argsort()
        ]
    else:
        matrices = multilabel_confusion_matrix(truth, predicted)
        expected = [
            [name, *map(str, matrix.ravel()[::-1])]
            for name, matrix in zip(targets, matrices, strict=True)
        ]
    rows = Page("r.html").rows
    assert rows[rows.index(expected[0]) :][: len(expected)] == expected
