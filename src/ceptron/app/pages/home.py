"""The first page: new data, a saved model, and the runs so far."""

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from ceptron.app.examples import EXAMPLES
from ceptron.app.pages import go, work
from ceptron.app.uploads import Upload, received
from ceptron.base.errors import CeptronError

pages = Blueprint("home", __name__)


@pages.get("/")
def show(error: str = "") -> str:
    return render_template("home.html", error=error, examples=EXAMPLES, runs=work().runs())


@pages.errorhandler(CeptronError)
def refusal(error: CeptronError) -> ResponseReturnValue:
    return show(str(error)), 400


@pages.post("/data")
def upload() -> ResponseReturnValue:
    files = [file for file in request.files.getlist("files") if file]
    if len(files) == 1 and str(files[0].filename).lower().endswith(".ceptron"):
        return go("judge.show", number=work().open_model(files[0]))
    return go("data.show", number=Upload.create(work().uploads, received(files)).number)


@pages.post("/examples/<name>")
def example(name: str) -> ResponseReturnValue:
    write = (EXAMPLES.get(name) or abort(404)).write
    upload = Upload.create(work().uploads, lambda folder: write(folder, False))
    return go("data.show", number=upload.changed(example=name).number)


@pages.post("/models")
def open_model() -> ResponseReturnValue:
    if not (file := request.files.get("model")):
        raise CeptronError("No file arrived. Choose a model that ceptron has saved.")
    return go("judge.show", number=work().open_model(file))
