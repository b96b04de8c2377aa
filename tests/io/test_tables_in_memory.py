"""A table in memory is read as its file would be."""

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from ceptron import CeptronError, read_recordings, read_table

TEXT = "id;gas;site;day\n1;1,5;7;13/04/2004\n2;-200;8;14/04/2004\n3;2,25;7;01/05/2004\n"
LIBRARIES = {
    "polars": lambda frame: frame,
    "lazy": pl.DataFrame.lazy,
    "pandas": pl.DataFrame.to_pandas,
    "arrow": pl.DataFrame.to_arrow,
}


@pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)
def test_it_takes_the_options_about_cells(tmp_path, convert):
    (path := tmp_path / "t.csv").write_text(TEXT)
    second = pl.DataFrame({"id": [3, 1, 2], "y": [0.5, None, 0.25]})
    second.write_csv(tmp_path / "u.csv")
    options = {"missing": [-200], "categorical": ["site"]}
    cells = pl.read_csv(path, separator=";", infer_schema=False)
    found = read_table(convert(cells), join=convert(second), **options)
    assert found["gas"].to_list() == [1.5, None, 2.25]
    assert_frame_equal(found, read_table(path, join=tmp_path / "u.csv", **options))


@pytest.mark.parametrize("option", [{"skip": 1}, {"header": False}, {"format": "text"}], ids=str)
def test_it_refuses_the_options_about_files(option):
    with pytest.raises(CeptronError, match="has no meaning") as caught:
        read_table(pl.DataFrame({"a": [1]}), **option)
    assert list(caught.value.notice.remedy.settings) == list(option)


def test_it_keeps_its_own_types():
    given = pd.DataFrame({"n": pd.Categorical([1, 2]), "ok": [True, False], 7: [1.5, None]})
    found = read_table(given)
    assert dict(found.schema) == {"n": pl.Categorical, "ok": pl.Boolean, "7": pl.Float64}
    assert found.rows() == [("1", True, 1.5), ("2", False, None)]


def test_it_may_hold_recordings():
    given = pd.DataFrame({"run": [1, 1, 2, 2], "a": [0.1, 0.2, 0.3, 0.5]})
    recordings, about = read_recordings(given, recording="run")
    assert [one["a"].to_list() for one in recordings] == [[0.1, 0.2], [0.3, 0.5]]
    assert about["run"].to_list() == ["1", "2"]
