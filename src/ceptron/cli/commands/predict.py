import sys
from typing import Any

from ceptron.base.errors import count
from ceptron.cli.flags import DATA, JSON, MODEL, TABLE_OUT, command
from ceptron.cli.output import show
from ceptron.workflow.settings import PREDICTING, READING, WRITING


@command(MODEL, DATA, TABLE_OUT, PREDICTING, READING, WRITING, JSON)
def predict(as_json: bool, out: str | None = None, **given: Any) -> None:
    """Predict new rows. The result is the table with new columns at its end.

    Recordings get a row each, or a row for each window.
    """
    import polars as pl

    from ceptron.io.write import write_for_program, write_table
    from ceptron.workflow.jobs.predict import Predictor

    predictor = Predictor(out=out, **given)
    fields: dict[str, Any] = {"out": out}
    if out:
        write_table(map(predictor.as_written, predictor), out)
    elif as_json:
        fields = pl.concat(piece.columns for piece in predictor).to_dict(as_series=False)
    else:
        return write_for_program(map(predictor.as_written, predictor), sys.stdout.buffer)
    fields = {"rows": predictor.n_rows, "notices": predictor.job.notices} | fields
    return show(fields if as_json else f"Wrote {count(predictor.n_rows, 'prediction')} to {out}")
