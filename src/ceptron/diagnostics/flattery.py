"""The checks of a verdict on whether the score can be believed, and on what training warned of."""

from collections.abc import Iterator

import numpy as np

from ceptron.base.errors import Notice, count, listing
from ceptron.base.remedies import remedy
from ceptron.diagnostics.evidence import Evidence
from ceptron.diagnostics.finding import MORE_ROWS, Answer, Finding, Skipped
from ceptron.evaluation.judge import too_few_to_tell
from ceptron.leakage import LEAKS
from ceptron.leakage.duplicates import DUPLICATES
from ceptron.leakage.leak import Leak
from ceptron.leakage.replicates import REPLICATES
from ceptron.leakage.restated_target import RESTATED_TARGET

SHARED = 0.1  # of the new rows; memory of fewer moves a score by less than its interval, as a rule
TOO_GOOD = 0.6  # of the error in validation; fitting the held-out rows too gains far less
UNTESTED = Skipped(
    "no rows were held out in training, and these trained the model",
    remedy("Make the report on other labelled rows."),
)
CHECK_IT = remedy("Do not rely on the model until that is mended.")
# The notices of training that no healthy model has, with their headlines.
GRAVE = {
    "serial correlation": "The score flatters: neighbouring rows are alike",
    "replicates": "Repeats: the same specimen is probably on both sides of the split",
    "no better than guessing": "In validation it did no better than guessing",
    "too few to tell": "So few rows cannot tell how good the model is",
    "unlearned targets": "Some targets were not learned",
    "unscored classes": "Some classes were never tested",
    "rare class": "A class is too rare to learn",
    "alike classes": "Two classes may be one",
    "absent classes": "It was adapted without some classes",
    "not learning": "Training learned nothing",
    "stuck": "Training is stuck",
    "suspect rows": "It was trained on rows that look wrong",
    "linear is better": "A linear model would do better",
    "distillation": "The small copy is clearly worse",
    "transfer": "The transfer is in doubt",
}


def leak_answers(evidence: Evidence) -> Iterator[tuple[str, str, Answer]]:
    """Repeat what training made of each leak; or if it did not look, what the given rows show."""
    for leak in LEAKS:
        if leak is not DUPLICATES:  # they are always kept together, and can be no fault
            yield leak.code, leak.subject, _leak(evidence, leak)


def _leak(evidence: Evidence, leak: Leak) -> Answer:
    record, data = evidence.model.record, evidence.data
    if leak.of_split and not leak.of_columns:
        if not evidence.seen:
            if leak.code not in evidence.sought and not _flattered_validation(evidence):
                return Skipped("the score is of new rows")
        elif not evidence.out_of_sample:
            return UNTESTED
    if leak.of_split and record.score and "validation rows" in record.score.method:
        return Skipped("the validation rows were your own")
    found_itself = any(one.code == "split" for one in record.notices)
    if leak.of_split and record.score and record.score.split != "random" and not found_itself:
        given = "times" if record.score.split == "time" else "groups"
        return Skipped(f"training was given the {given}")
    if leak is REPLICATES and (unkept := _unkept_groups(evidence)):
        return unkept
    if leak.code in evidence.sought:
        notices = [one for one in record.notices if one.code == RESTATED_TARGET.code]
        return _restated(notices[0]) if notices and leak is RESTATED_TARGET else None
    if leak.of_split and found_itself:
        return None
    if found := evidence.leaks.get(leak.code):
        return _restated(found) if leak is RESTATED_TARGET else _missed(evidence, leak, found)
    if len(data.rows) >= leak.least_rows:
        return None
    noun = evidence.model.kind.row_noun
    advice = remedy(f"Train on more {noun}s, or make the report on new ones.")
    reason = f"it takes {count(leak.least_rows, noun)}, and there are {len(data.rows):,}"
    return Skipped(reason, advice if leak.of_split else MORE_ROWS)


def _flattered_validation(evidence: Evidence) -> bool:
    """Tell whether new rows score worse than a random split did, and are not independent."""
    validated = evidence.model.record.score
    if validated is None or validated.split != "random" or evidence.split == "random":
        return False
    return evidence.clearly_better(validated, evidence.score.error, evidence.score)


def _restated(notice: Notice) -> Finding:
    assert notice.remedy
    [columns] = notice.remedy.values["ignore"]  # a file keeps no facts
    which = "the columns {} give" if columns[1:] else "the column {} gives"
    headline = f"Possible leak: {which.format(listing(columns, 4))} the target away"
    facts = {"column": columns[0], "columns": list(columns)}
    return Finding("leak", notice.statement, notice.remedy, facts, headline=headline)


def _missed(evidence: Evidence, leak: Leak, found: Notice) -> Finding:
    """Word a leak that training would have prevented, if it had looked."""
    overruled = leak.of_split and evidence.model.record.stated_independent
    why = "was told that the rows are independent" if overruled else "did not look for that"
    advice = "Train again without {split}." if overruled else "Train again with the defaults."
    sign = f" ({found.facts['column']!r})" if "column" in found.facts else ""
    return Finding(
        leak.code,
        f"These rows show {leak.subject}{sign}. Training {why}, so its own score, and any sets or "
        "intervals, may promise more than new samples will get.",
        remedy(advice, split="random"),
        found.facts,
        headline=f"The score may flatter: {leak.subject}",
    )


def _unkept_groups(evidence: Evidence) -> Finding | None:
    """Tell of groups that were named for the report, and that training split at random."""
    data, score = evidence.data, evidence.score
    named = data.all_groups is not None and not data.grouped_by and data.group_noun == "group"
    if not (named and score is evidence.model.record.score and score.split == "random"):
        return None
    if data.n_units > (1 - SHARED) * len(data.rows):
        return None
    return Finding(
        "replicates",
        f"These rows are in {count(data.n_units, 'group')}, but training held rows out at random.",
        remedy("Train again with {groups}.", groups=...),
        headline=GRAVE["replicates"],
    )


def shared_specimens(evidence: Evidence) -> Answer:
    """Look for signs that new rows are only new measurements of the training specimens."""
    score, validated = evidence.score, evidence.model.record.score
    if evidence.seen:
        return Skipped("these are the training rows")
    if evidence.n_shared >= SHARED * score.rows:
        text = (
            f"{evidence.n_shared:,} of the {score.rows:,} new {score.nouns[0]}s are of a specimen "
            "or a group that trained the model."
        )
    elif (
        validated
        and validated.split == "groups"
        and score.error < TOO_GOOD * validated.error
        and evidence.clearly_better(score, validated.error, validated)
    ):
        text = (
            f"The {score.name} is {score.spell(score.value)} here, but was "
            f"{score.spell(validated.value)} on specimens or groups that were held out whole."
        )
    else:
        return None
    return Finding(
        "shared specimens",
        f"{text} So this score may reward memory.",
        remedy("Test on specimens of which no measurement trained the model."),
        {"count": evidence.n_shared},
        headline="Not a fair test: these rows may share specimens with training",
    )


def grave_warnings(evidence: Evidence, found: set[str]) -> list[Finding]:
    """Repeat the grave notices of training, unless these rows answer one or a finding has it."""
    new, n_classes = not evidence.seen, len(evidence.model.labels.classes)
    moot = {
        "no better than guessing": found & {"noise", "few rows", "underfitting", "suspects"},
        "too few to tell": "few rows" in found or (new and not too_few_to_tell(evidence.score)),
        "unscored classes": new and np.isin(np.arange(n_classes), evidence.y).all(),
        "not learning": found & {"noise", "underfitting", "suspects"},
        "suspect rows": not new and "suspects" in found,
    }
    grave = {one.code: one for one in evidence.model.record.notices if one.code in GRAVE}
    return [
        Finding(code, one.statement, one.remedy or CHECK_IT, one.facts, headline=GRAVE[code])
        for code, one in grave.items()
        if code not in found and not moot.get(code)
    ]
