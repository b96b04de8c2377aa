"""How the data were read, beside the choices for training."""

from pathlib import Path

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from ceptron.app.controls import MAIN, OTHERS, SEED, Control, Form, chosen, keywords
from ceptron.app.pages import go, run_of, work
from ceptron.app.preview import Preview, preview_of
from ceptron.app.reproduce import Call
from ceptron.app.runs import MODEL, REPORT, Plan
from ceptron.app.uploads import Upload
from ceptron.workflow.settings import READING, own_name
from ceptron.workflow.vetting import QUESTION

pages = Blueprint("data", __name__)


@pages.get("/data/<int:number>")
def show(number: int) -> str:
    """Show the data and the choices. With ?run=N they are that run's, with any error of it."""
    upload = work().upload(number) or abort(404)
    run = run_of(asked) if (asked := request.args.get("run", type=int)) else None
    kept = run.plan.choices if run else SEED | upload.about.choices
    choices = {own_name(name): own for name, own in kept.items()}  # they were renamed once
    preview = preview_of(upload, choices)
    form = Form(choices, preview.contents.columns if preview.contents else (), upload.files())
    error = preview.error or (run.outcome.error if run else None)
    # The answers to a question stand below it, even those that have a place of their own.
    asked_of = ["group", "ignore"] if error and error.code == QUESTION else []
    main = {own.name: own for own in form.take(name for name in MAIN if name not in asked_of)}
    main["target"], main["more_targets"] = _first_and_others(main["target"], preview)
    doubts = form.doubts(error, preview.notices, [*READING, *OTHERS, *asked_of])
    main |= {own.name: own for own in form.take(MAIN)}
    return render_template(
        "data.html",
        upload=upload,
        run=run,
        preview=preview,
        main=main,
        doubts=doubts,
        reading=form.take(READING),
        settings=form.take(OTHERS),
    )


def _first_and_others(targets: Control, preview: Preview) -> tuple[Control, Control]:
    """Split the control in two, since most runs have one target and the rest is folded away."""
    named = {value: words for value, words in targets.options.items() if value}
    others = targets._replace(
        label="More targets",
        help="Several amounts, or several yes-or-no labels, in one model.",
        kind="ticks",
        options=named,
        values=targets.values[1:],
        open=False,
    )
    default = "The last column"
    if preview.roles and not targets.values:
        default = f"{preview.roles.targets[0]} (the last column)"
    return targets._replace(options={"": default} | named), others


@pages.post("/data/<int:number>")
def submit(number: int) -> ResponseReturnValue:
    upload = work().upload(number) or abort(404)
    choices = chosen(request.form, [*MAIN, *READING, *OTHERS])
    upload = upload.with_choices(SEED | choices, request.files.get("second"))
    if "target" in choices and not request.form["target"]:
        upload = _with_last_column(upload)
    choices = upload.about.choices
    if "train" in request.form and preview_of(upload, choices).roles:
        source, outputs = upload.source(choices), {"out": MODEL, "report": REPORT}
        call = Call("train", [source], keywords(choices) | outputs)
        plan = Plan(Path(source).name, number, choices, call.command, call.python)
        return go("judge.show", number=work().start(plan, call, upload, **outputs))
    return go("data.show", number=number)


def _with_last_column(upload: Upload) -> Upload:
    """Name the default target, which more that were ticked would otherwise replace."""
    others = dict(upload.about.choices)
    more = others.pop("target")
    roles = preview_of(upload, others).roles
    targets = dict.fromkeys([*(roles.targets if roles else []), *more])
    return upload.changed(choices=others | {"target": list(targets)})
