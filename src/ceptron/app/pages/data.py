"""How the data were read, beside the choices for training."""

from pathlib import Path

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from ceptron.app.controls import SEED, Control, Form, chosen
from ceptron.app.labels import MAIN, READING, SETTINGS
from ceptron.app.looking import Look, look_at
from ceptron.app.pages import go, run_of, work
from ceptron.app.repeating import training_command, training_python
from ceptron.app.runs import Plan
from ceptron.app.uploads import Upload

pages = Blueprint("data", __name__)


@pages.get("/data/<int:number>")
def show(number: int) -> str:
    """With ?run=N it has that run's choices, and says why it did not finish."""
    upload = work().upload(number) or abort(404)
    run = run_of(asked) if (asked := request.args.get("run", type=int)) else None
    choices = run.plan.choices if run else SEED | upload.about.choices
    look = look_at(upload, choices)
    form = Form(choices, look.contents.columns if look.contents else (), upload.files())
    main = {control.name: control for control in form.take(MAIN)}
    main["targets"], main["more_targets"] = _first_and_others(main["targets"], look)
    error = look.error or (run.job.error if run and run.state == "failed" else "")
    return render_template(
        "data.html",
        upload=upload,
        run=run,
        look=look,
        main=main,
        doubts=form.doubts(error, look.notes, READING | SETTINGS),
        reading=form.take(READING),
        settings=form.take(SETTINGS),
    )


def _first_and_others(targets: Control, look: Look) -> tuple[Control, Control]:
    """Most runs have one target, so the others are folded away."""
    named = {value: words for value, words in targets.options.items() if value}
    others = targets._replace(
        label="More targets",
        help="Several amounts, or several yes-or-no labels, in one model.",
        kind="ticks",
        options=named,
        values=targets.values[1:],
        open=False,
    )
    if look.fit and not targets.values:
        targets = targets._replace(options={"": f"{look.fit.targets[0]} (the last column)"} | named)
    return targets, others


@pages.post("/data/<int:number>")
def submit(number: int) -> ResponseReturnValue:
    upload = work().upload(number) or abort(404)
    choices = chosen(request.form, MAIN | READING | SETTINGS)
    upload = upload.with_choices(SEED | choices, request.files.get("second"))
    if "targets" in choices and not request.form["targets"]:
        upload = _with_last_column(upload)
    choices = upload.about.choices
    if "train" in request.form and (look := look_at(upload, choices)).fit and look.contents:
        command = training_command(look.fit)
        python = training_python(look.fit, look.contents.reading)
        plan = Plan(Path(look.fit.words[1]).name, number, choices, command, python)
        return go("judge.show", number=work().start(plan, look.fit.words, upload))
    return go("data.show", number=number)


def _with_last_column(upload: Upload) -> Upload:
    """More targets were ticked beside the default one, which they would otherwise replace."""
    others = dict(upload.about.choices)
    more = others.pop("targets")
    fit = look_at(upload, others).fit
    targets = dict.fromkeys([*(fit.targets if fit else []), *more])
    return upload.changed(choices=others | {"targets": list(targets)})
