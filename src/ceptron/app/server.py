"""Putting the app together, and serving it."""

import logging
import secrets
import tempfile
import threading
import webbrowser
from functools import partial
from pathlib import Path

import click
from flask import Flask, Response, render_template
from jinja2 import StrictUndefined
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from ceptron.app.controls import in_words, spoken
from ceptron.app.guard import HEADERS, LOOPBACK, guarded
from ceptron.app.pages import data, download, home, judge, use
from ceptron.app.uploads import MOST_BYTES, MOST_FILES, TOO_LARGE
from ceptron.app.work import Work
from ceptron.base.errors import CeptronError, count
from ceptron.base.remedies import worded
from ceptron.cli import main
from ceptron.cli.wording import as_flag

THREADS = 8
EXCUSES = {
    404: "There is no such page. It may have been deleted.",
    413: TOO_LARGE,
    500: "That went wrong inside ceptron. The window in which you started the app has the details.",
}


def create_app(work: Work, token: str) -> Flask:
    app = Flask("ceptron.app")
    app.config.update(
        WORK=work,
        MAX_CONTENT_LENGTH=MOST_BYTES,
        MAX_FORM_PARTS=MOST_FILES,
        MAX_FORM_MEMORY_SIZE=None,
    )
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(spoken=spoken, in_words=in_words, count=count)
    app.jinja_env.globals.update(MOST_BYTES=MOST_BYTES, MOST_FILES=MOST_FILES, TOO_LARGE=TOO_LARGE)
    for module in (home, data, judge, use, download):
        app.register_blueprint(module.pages)

    @app.after_request
    def with_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def excuse(error: HTTPException) -> tuple[str, int]:
        code = error.code or 500
        return render_template("error.html", error=EXCUSES.get(code, error.description)), code

    @app.errorhandler(CeptronError)
    def refusal(error: CeptronError) -> tuple[str, int]:
        return render_template("error.html", error=str(error)), 400

    serving = worded(partial(as_flag, main))(app.wsgi_app)
    app.wsgi_app = guarded(serving, token)  # type: ignore[method-assign, assignment]
    return app


def serve(folder: Path, port: int, open_browser: bool) -> None:
    """Until Ctrl-C."""
    work, token = Work(folder), secrets.token_urlsafe(18)
    tempfile.tempdir = str(work.temporary)  # where uploads wait
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(
            create_app(work, token),
            host=LOOPBACK[0],
            port=port,
            threads=THREADS,
            max_request_body_size=MOST_BYTES,
        )
    except OSError as error:
        raise CeptronError(
            f"Cannot listen on port {port}: {error.strerror}. Leave --port out to take a free one."
        ) from error
    address = f"http://{LOOPBACK[0]}:{server.effective_port}/{token}/"  # type: ignore[union-attr]
    click.echo(f"Open {address}\nYour data and runs are kept in {work.folder}. Ctrl-C ends.")
    if open_browser:  # some browsers do not return until they are closed
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.run()
