"""The roles and the groups that the files and their values show. All data are simulated."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from simulated import AXIS, amounts, framed, measure, share

from ceptron import MLPRegressor, read_recordings, read_table, workflow
from ceptron.base.errors import CeptronError, CeptronWarning
from ceptron.workflow.job import Job
from ceptron.workflow.loading import training_rows
from ceptron.workflow.settings import FITTING

QUICK = {"solver": "lbfgs", "hidden": 8, "max_iter": 60, "seed": 0}
OWNERS = np.arange(240) // 4
NAMES = np.array([f"s{n}" for n in range(60)])


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def settled(data, **settings):
    """The roles, the groups, and the codes of the notices, without a fit."""
    rows, _ = training_rows(job := Job("train", FITTING, settings, data=data))
    return rows.roles, rows.raw.groups, [one.code for one in (*job.notices, *rows.notices)]


def same_sets(found, true):
    return len(set(zip(found, true, strict=True))) == len(set(found)) == len(set(true))


@pytest.fixture
def repeats(rng):
    """Four repeats each of 60 specimens, and a coin flip for each of those."""
    x = rng.normal(size=(60, 8))[OWNERS] + rng.normal(0, 0.3, (240, 8))
    scans = pl.DataFrame(x, list("abcdefgh")).with_columns(tube=NAMES[OWNERS])
    return scans, pl.DataFrame({"tube": NAMES, "y": rng.choice(["heads", "tails"], 60)})


def write_files(paths, recordings=False):
    for number, path in enumerate(paths):
        (file := Path("f", path)).parent.mkdir(parents=True, exist_ok=True)
        values = np.random.default_rng(number).normal(size=10).round(3)
        lines = [f"{400 + 5 * at},{one}" + f",{-one}" * recordings for at, one in enumerate(values)]
        file.write_text("\n".join(["millis,u,v" if recordings else "nm,absorbance", *lines]))


@pytest.mark.parametrize("job", ["train", "select", "stream"])
def test_coin_flips_score_as_such(job, repeats):
    scans, lab = repeats
    if job == "stream":
        tubes = scans["tube"].scatter([3, 50], None)
        scans.join(lab, "tube").with_columns(tubes).write_csv("t.csv")
        result = workflow.train("t.csv", stream=True, **QUICK)
    else:
        result = getattr(workflow, job)(scans, join=lab, **QUICK)
    assert result.score.split == "groups" and result.score.value < 0.72
    assert (result.roles.group, result.roles.inputs) == ("tube", list("abcdefgh"))
    [told] = [one for one in result.notices if "tube" in one.text]
    assert told.code == "split" and told.remedy.settings == {"split": ("random",)}
    assert told.statement in [one.statement for one in result._model.record.notices]
    assert workflow.predict(result, scans.drop("tube")).height == 240


def test_an_ignored_column_and_numbered_repeats_still_show_the_specimens(repeats):
    table = repeats[0].join(repeats[1], "tube")
    assert same_sets(settled(table, ignore="tube")[1], OWNERS)
    numbered = table.with_columns(
        pl.format("{}-{}", "tube", pl.int_range(240) % 4 + 1).alias("tube")
    )
    roles, groups, _ = settled(numbered)
    assert same_sets(groups, OWNERS) and "tube" not in roles.inputs


def test_the_user_overrules_a_group(repeats):
    scans, lab = repeats
    for data, joined in ((scans, {"join": lab}), (scans.join(lab, "tube"), {})):
        assert same_sets(settled(data, **joined)[1], OWNERS)
        roles, groups, _ = settled(data, keep="tube", **joined)
        assert groups is None and "tube" in roles.inputs
        assert settled(data, split="random", **joined)[1] is None
        assert settled(data, group="a", **joined)[0].group == "a"


@pytest.mark.parametrize("n_sites", [3, 8, 15])
def test_a_site_stays_an_input(n_sites, rng):
    site, x = rng.integers(n_sites, size=240), rng.normal(size=240)
    table = pl.DataFrame({"site": NAMES[site], "x": x, "y": x + 5 * site})
    sites = pl.DataFrame({"site": NAMES[:n_sites], "height": rng.random(n_sites)})
    for joined, more in (({}, []), ({"join": sites}, ["height"])):
        roles, groups, _ = settled(table, target="y", **joined)
        assert groups is None and roles.inputs == ["site", "x", *more]
    sites = sites.hstack(pl.DataFrame(rng.random((n_sites, 4))))
    trained = workflow.train(table, target="y", join=sites, **QUICK)
    assert trained.score.split == "random" and "site" in trained.roles.inputs


def test_a_second_file_brings_inputs_unless_it_has_the_target(repeats, rng):
    scans, lab = repeats
    lab = lab.insert_column(1, pl.Series("moisture", rng.random(60)))
    roles, _, codes = settled(scans, join=lab)
    assert "moisture" not in roles.inputs and "analytes" in codes
    assert "moisture" in settled(scans, join=lab, keep="moisture")[0].inputs
    graded = pl.DataFrame({"n": range(240), "grade": OWNERS // 3, "y": OWNERS // 3 * 1.5})
    assert settled(scans.drop("tube").with_row_index("n"), join=graded)[1] is None
    roles, groups, _ = settled(scans, join=lab.drop("y"), target="a")
    assert "moisture" in roles.inputs and same_sets(groups, OWNERS)


@pytest.mark.parametrize("recordings", [False, True])
@pytest.mark.parametrize(
    ("path", "key"),
    [
        ("s{s}/{r}.csv", "s{s}"),
        ("s{s}_{r}.csv", "s{s}"),
        ("day1/s{s}/{r}.csv", "s{s}"),
        ("s{s}_{r}.csv", "s{s}_{r}"),
        ("{s}{r}x9.csv", "{s}{r}x9.csv"),  # only a column of the second file shows them
    ],
)
def test_files_are_grouped_through_a_join(path, key, recordings):
    pairs = [{"s": s, "r": r} for s in range(13) for r in "ab"]
    write_files([path.format(**one) for one in pairs], recordings)
    rows = [(key.format(**one), f"K{one['s']}", one["s"] / 7) for one in pairs]
    lab = pl.DataFrame(rows, ["name", "vial", "y"], orient="row").unique(maintain_order=True)
    roles, groups, codes = settled("f", join=lab if "x9" in key else lab.drop("vial"))
    assert same_sets(groups, np.arange(26) // 2) and codes.count("split") == 1
    assert roles.targets == ["y"] and len(roles.inputs) == (3 if recordings else 10)


def test_one_specimen_of_each_class_cannot_be_held_out(repeats):
    scans = repeats[0].with_columns(tube=NAMES[OWNERS // 20])
    _, groups, codes = settled(scans, join=pl.DataFrame({"tube": NAMES[:3], "y": list("pqr")}))
    assert groups is None and "one specimen" in codes


def paths_like(form):
    kinds, towns = ["oat", "rye"], ["leeds", "york", "bath"]
    parts = [(k, g, r) for k in range(2) for g in range(3) for r in range(2)]
    return {
        form.format(kind=kinds[k], town=towns[g], g=g, own=3 * k + g, r=r, n=n): (kinds[k], g, k)
        for n, (k, g, r) in enumerate(parts)
    }


@pytest.mark.parametrize(
    ("form", "n_groups"),
    [
        ("{kind}/{n}.csv", 0),
        ("{kind}/{kind}.{n}f.csv", 0),
        ("{kind}/scan_{n}.csv", 0),
        ("all/{kind}/{n}.csv", 0),
        ("{kind}.{n}f.csv", 0),
        ("{kind}/W{own}/{r}.csv", 6),
        ("{kind}/{town}{kind}/{r}.csv", 6),
        ("{kind}/{g}/{r}.csv", 3),
        ("p{g}/{kind}/{r}.csv", 3),
        ("Site {town}/{kind}/x{own}/{r}.csv", 3),
        ("2024-05-0{g}/{kind}.{n}f.csv", 3),
        ("site{g}/{kind}_{n}.csv", 3),
    ],
)
def test_the_class_is_the_right_part_of_a_path(form, n_groups):
    recordings = len(form) % 2 == 0  # the two share the rule, so each takes some of the forms
    write_files(paths_like(form), recordings)
    about = read_recordings("f")[1] if recordings else read_table("f")
    assert sorted(about["label"]) == ["oat"] * 6 + ["rye"] * 6
    roles, groups, _ = settled("f")
    assert roles.targets == ["label"] and len(set(() if groups is None else groups)) == n_groups


@pytest.mark.parametrize(
    ("form", "answer"),
    [
        ("{town}/{kind}/{r}.csv", 2),
        ("{kind}/{town}/{r}.csv", 1),
        ("{town}/{kind}.{n}f.csv", "name"),
        ("{town}/{kind}_{n}.csv", "name"),
    ],
)
def test_two_levels_of_words_bring_a_question(form, answer):
    write_files(paths_like(form))
    with pytest.raises(CeptronError, match="class of a file could be") as caught:
        settled("f")
    assert answer in caught.value.notice.remedy.settings["label_from"]
    assert set(read_table("f", label_from=answer)["label"]) == {"oat", "rye"}
    assert len(set(settled("f", label_from=answer)[1])) == 3


@pytest.mark.parametrize(("level", "example"), [("all", "york/oat"), (1, "york"), (2, "oat")])
def test_a_model_reads_folders_by_its_own_classes(level, example):
    """A model of whole paths is also what older versions made."""
    write_files(paths_like("{town}/{kind}/{r}.csv"))
    trained = workflow.train("f", label_from=level, **QUICK)
    assert example in trained.model.classes_
    assert example in workflow.predict(trained, "f")["label"]
    assert workflow.evaluate(trained, "f").score.value > 0.9


def test_sample_numbers_leave_and_a_trend_brings_a_question(rng):
    numbers, x = rng.integers(1, 6, 200).cumsum(), rng.normal(size=200)
    table = pl.DataFrame({"q": numbers, "x": x, "y": np.arange(200) // 100})
    for column in (table["q"], "S-" + table["q"].cast(pl.String).scatter([4, 9], [None, "1"])):
        assert settled(table.with_columns(q=column))[0].inputs == ["x"]
    assert settled(table, keep="q")[0].inputs == ["q", "x"]
    assert "q" in workflow.train(table, keep="q", **QUICK).model.feature_names_in_
    drifting = table.with_columns(y=x + numbers / 100)
    with pytest.raises(CeptronError, match="Does 'q' only number the samples"):
        settled(drifting)
    assert settled(drifting.rename({"q": "dose"}))[0].inputs == ["dose", "x"]


def test_laboratory_values_beside_a_spectrum(rng):
    held = amounts(60, rng)
    spectra, unseen = framed(measure(held, rng), AXIS), rng.normal(size=60)
    y = share(held) / share(held).std() + unseen

    def beside(**columns):
        return settled(spectra.with_columns(**columns, protein=y))[0].inputs[len(AXIS) :]

    assert beside(moisture=unseen, OilContent=rng.random(60), oil_temp=unseen) == ["oil_temp"]
    assert beside(zeleny=rng.random(60), line=np.arange(60) % 2) == ["zeleny", "line"]
    with pytest.raises(CeptronError, match="Will a new sample come with 'zeleny'"):
        beside(zeleny=unseen)
    plain = pl.DataFrame(rng.normal(size=(60, 25))).with_columns(water=unseen, y=y)
    assert "water" in settled(plain)[0].inputs


@pytest.mark.parametrize("n_sentences", [40, 150, 5000])
def test_free_text_is_left_out_and_set_answers_are_not(n_sentences, rng):
    scale = ["I do not agree", "I neither agree nor disagree", "I agree with all of it"]
    notes = [f"it smelled odd on day {n}" for n in rng.integers(n_sentences, size=300)]
    X = pl.DataFrame({"notes": notes, "answer": rng.choice(scale, 300), "x": rng.normal(size=300)})
    roles, groups, codes = settled(X.with_columns(y=rng.normal(size=300)))
    assert roles.inputs == ["answer", "x"] and "free text" in codes and groups is None
    with pytest.warns(CeptronWarning, match="Left out 'notes', which holds free text"):
        MLPRegressor((), solver="lbfgs").fit(X, X["x"])
    if n_sentences == 40:
        assert "notes" in settled(X, keep="notes")[0].inputs
