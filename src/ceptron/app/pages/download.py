"""Taking a model away: as it is, exported, or as a smaller copy."""

import io
import tempfile
import zipfile
from pathlib import Path

from flask import Blueprint, abort, request, send_file
from flask.typing import ResponseReturnValue

from ceptron import workflow
from ceptron.app.controls import keywords, of_reading
from ceptron.app.pages import finished_run, go, use, work
from ceptron.app.reproduce import Call
from ceptron.app.runs import MODEL, Plan
from ceptron.base.errors import CeptronError

pages = Blueprint("download", __name__, url_prefix="/runs/<int:number>")
pages.register_error_handler(CeptronError, use.refusal)


@pages.get("/model")
def model(number: int) -> ResponseReturnValue:
    run = finished_run(number)
    return send_file(run.folder / MODEL, as_attachment=True, download_name=f"{run.stem}.ceptron")


@pages.get("/export/<any(c, onnx, txt):suffix>")
def export(number: int, suffix: str) -> ResponseReturnValue:
    """Send an export, after showing any notices. C comes zipped, with its header."""
    run = finished_run(number)
    with tempfile.TemporaryDirectory(dir=work().temporary) as folder:
        notices = workflow.export(run.model, out=(path := Path(folder, f"model.{suffix}"))).notices
        if notices and "anyway" not in request.args:
            return use.show(number, notes=tuple(notice.text for notice in notices), anyway=suffix)
        if suffix != "c":
            content = io.BytesIO(path.read_bytes())
            return send_file(content, as_attachment=True, download_name=f"{run.stem}.{suffix}")
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for file in (path, path.with_suffix(".h")):
                archive.write(file, file.name)
    content.seek(0)
    return send_file(content, as_attachment=True, download_name=f"{run.stem}-c.zip")


@pages.post("/smaller")
def smaller(number: int) -> ResponseReturnValue:
    run, size = finished_run(number), request.form["size"]
    upload, reading = work().upload(run.plan.upload) or abort(404), of_reading(run.plan.choices)
    settings = {"max_bytes": size, "data": upload.source(reading)} | keywords(reading)
    shown = Call("export", [MODEL], settings | {"out": "smaller.ceptron"})
    name, call = f"{run.plan.name}, in {size}", Call("export", [str(run.folder / MODEL)], settings)
    plan = Plan(name, upload.number, run.plan.choices, shown.command, shown.python, number)
    return go("judge.show", number=work().start(plan, call, upload, out=MODEL))
