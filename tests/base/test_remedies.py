"""Notices and errors as data, and their remedies in each front end's words."""

import pickle

import pytest

from ceptron import CeptronError, CeptronWarning, MLPClassifier, MLPRegressor, read_table, workflow
from ceptron.base.errors import Notice, about, warn
from ceptron.base.remedies import remedy, worded

ADVICE = remedy("Set {dates} and {groups}, or lower {alpha}.", dates=("dmy", "mdy"), groups=...)


def test_python_is_given_keywords():
    assert str(ADVICE) == "Set dates='dmy' or dates='mdy' and groups=, or lower alpha."
    assert ADVICE.settings == {"dates": ("dmy", "mdy"), "groups": (), "alpha": None}


def test_the_outermost_front_end_decides():
    with worded(lambda name, _: name.upper()), worded(lambda *_: "inner"):
        assert str(ADVICE) == "Set DATES and GROUPS, or lower ALPHA."
    assert "groups=" in str(ADVICE)


def test_an_error_keeps_its_data_through_a_file_s_name_and_a_pickle():
    with pytest.raises(CeptronError) as raised, about("a{0}.csv"):
        raise CeptronError("Line 3 is odd.", ADVICE, "odd line", line=3)
    error = pickle.loads(pickle.dumps(raised.value))
    assert str(error) == f"a{{0}}.csv: Line 3 is odd. {ADVICE}"
    assert (error.notice.code, error.notice.remedy) == ("odd line", ADVICE)
    assert error.notice.facts == {"line": 3, "place": "a{0}.csv"}


def test_a_warning_carries_its_notice():
    with pytest.warns(CeptronWarning) as caught:
        warn([notice := Notice("odd", "It is odd.", ADVICE)])
    assert caught[0].message.notice is notice
    assert caught[0].filename == __file__


@pytest.mark.parametrize("value", ["{alpha}", "{", "}{0}", {1}, {"a": {}}])
def test_braces_in_a_user_s_value_stay_text(blobs, value):
    with pytest.raises(CeptronError) as raised:
        MLPClassifier(max_iter=value).fit(*blobs)
    assert str(raised.value).endswith(f"not {value!r}.")
    assert list(raised.value.notice.remedy.settings) == ["max_iter"]


def test_one_fault_in_three_wordings(run, tmp_path):
    (tmp_path / "t.csv").write_text(
        "day,y\n" + "".join(f"0{n}/0{n * n % 7 + 1}/2024,{n}\n" for n in (5, 1, 8, 3, 6, 2))
    )
    assert "--dates dmy or --dates mdy" in run("train t.csv --out m", fails=True)
    for call in (lambda at: MLPRegressor().fit(read_table(at)[["day"]], range(6)), workflow.train):
        with pytest.raises(CeptronError, match="dates='dmy' or dates='mdy'") as raised:
            call("t.csv")
        assert "--" not in str(raised.value)
