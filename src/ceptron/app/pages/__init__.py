"""The routes, in a module for each step, and what they look up."""

from flask import abort, current_app, redirect, url_for
from werkzeug.wrappers import Response

from ceptron.app.runs import Run
from ceptron.app.work import Work


def work() -> Work:
    return current_app.config["WORK"]


def run_of(number: int) -> Run:
    return work().run(number) or abort(404)


def finished_run(number: int) -> Run:
    run = run_of(number)
    return run if run.state == "finished" else abort(go("judge.show", number=number))


def go(page: str, **values: object) -> Response:
    """Redirect after a form is sent, so that a reload does not send it again."""
    return redirect(url_for(page, **values), 303)  # type: ignore[arg-type]
