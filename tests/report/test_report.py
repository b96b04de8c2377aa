"""The page, read as a browser reads it."""

from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import polars as pl
import pytest


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [
            value
            for name, value in attributes
            if name.endswith(("src", "href")) or name.startswith("on")
        ]

    def handle_data(self, data):
        self.text += data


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
