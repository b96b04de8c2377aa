"""A real Jupyter kernel shows the model, each result and the progress bar."""

import re

import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel

from ceptron import CeptronError, MLPRegressor
from ceptron.training import progress

SETUP = """
import warnings
import numpy as np, polars as pl
from ceptron import MLPClassifier, diagnostics, distill, selection
warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
y = pl.Series("<u>y", np.array(["<i>a", "b", "c"])[np.arange(90) % 3])
X = rng.normal(size=(90, 3)) + 3 * np.eye(3)[np.arange(90) % 3]
X = pl.DataFrame(X, ["<script>", "q", "r"])
many = np.arange(9000) % 90
more = X[many] + pl.DataFrame(rng.normal(size=(9000, 3)))
small = MLPClassifier(2, solver="lbfgs", max_iter=9, random_state=0).fit(X, y)
"""
DRAWN = [
    "diagnostics.explain(small, X)",
    "diagnostics.sensitivity(small, X, y)",
    "diagnostics.discriminant(small, X, y)",
    "diagnostics.posterior_check(small, X, y)",
    "diagnostics.capacity(small, max_points=3)",
    "diagnostics.regions(small, X, y, resolution=9)",
    "diagnostics.drift(small, X)",
    "small.unusual(X, distances=True)",
    "diagnostics.suspects(small, X + 0.1, y.shift(1, fill_value='b'))",
    "selection.cross_validate(small, X, y)",
    "selection.select_model(small, X, y, [1, 2])",
    "selection.learning_curve(small, X, y)",
]


@pytest.fixture(scope="module")
def cell():
    manager, client = start_new_kernel()

    def run(code):
        """The HTML that it showed, in order."""
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=300)
        assert reply["content"]["status"] == "ok", reply["content"].get("evalue")
        assert all(one["msg_type"] != "error" for one in messages), code
        shown = (one["content"].get("data", {}) for one in messages)
        return [data["text/html"] for data in shown if "text/html" in data]

    run(SETUP)
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_in_a_notebook(cell):
    *bars, gone, card = cell("model = MLPClassifier(verbose=True); model.fit(more, y[many])")
    shares = [float(re.search(r'value="(.*?)"', one)[1]) for one in bars]
    assert shares[0] == 0 < shares[-1] <= 1 and gone == ""
    [score] = cell("model.validation_")
    assert "<table>" in score and score in card
    assert "&lt;u&gt;y" in card and "<u>" not in card
    assert "not been tested" in cell("small")[0]
    assert "Trained" not in cell("MLPClassifier()")[0]

    for code in DRAWN:
        [html] = cell(code)
        assert html.count("<svg") == 1 and "<pre" in html, code
        assert "<script>" not in html and "<i>" not in html, code
    for code in (
        "diagnostics.posterior_check(small, X)",
        "diagnostics.suspects(small, X[:3], y[:3])",
    ):
        [html] = cell(code)
        assert "<svg" not in html, code


def test_a_bar_elsewhere_goes_to_standard_error(capsys, monkeypatch, rng):
    monkeypatch.setattr(progress._Log, "quiet", 0)
    X = rng.normal(size=(50, 2))
    MLPRegressor(2, solver="adam", max_iter=4, verbose="bar").fit(X, np.sum(X, axis=1))
    assert capsys.readouterr() == ("", "Training: 25%\n")
    with pytest.raises(CeptronError, match="'bar'"):
        MLPRegressor(verbose="yes").fit(X, X[:, 0])
