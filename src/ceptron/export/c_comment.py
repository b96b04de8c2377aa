"""The comment at the top of the C files, which is all that their user has to go by."""

from ceptron.data.recordings.features import least_readings
from ceptron.data.schema import RecordingSchema
from ceptron.export.c_memory import memory_lines
from ceptron.export.c_parts import CParts
from ceptron.export.wording import blank_words, meaning, quoted, title
from ceptron.model.predict import detector_of

OUTPUTS = {
    "classification": (
        "Outputs are probabilities. The function returns the number of the likeliest class."
    ),
    "multilabel": "Outputs are probabilities. A label applies where its probability exceeds 0.5.",
    "regression": "Outputs are in the targets' own units.",
}


def comment(parts: CParts, declarations: list[str]) -> list[str]:
    model = parts.model
    lines = [title(model), "", *(f"    {line}" for line in declarations), ""]
    if recordings := model.schema.recordings:
        lines += _recording_lines(recordings, parts.prefix)
    else:
        lines.append(
            "Inputs are raw values, in this order. NAN is a blank, and -1 a category that is not "
            "listed."
        )
    for at, column in enumerate(model.schema.raw.columns):
        name = "reading" if recordings else "input"
        lines.append(f"    {name}[{at}]  {quoted(column.name)}: {meaning(column)}")
        lines += [f"        {code} = {quoted(word)}" for code, word in enumerate(column.categories)]
    return [
        *lines,
        *blank_words(model.schema.raw),
        "",
        OUTPUTS[model.labels.task],
        *(f"    output[{at}]  {quoted(name)}" for at, name in enumerate(model.labels.outputs)),
        "",
        *_check_lines(parts),
        *memory_lines(parts),
        "It uses no heap and no static variable, so it is reentrant. Link with -lm.",
    ]


def _recording_lines(schema: RecordingSchema, prefix: str) -> list[str]:
    lines = [f"Call {prefix}_reset before each recording, and {prefix}_add for each reading."]
    if schema.window:
        lines += [
            f"That returns 1 when {prefix}_answer is due: after {schema.window} readings, and then "
            f"after every {schema.step}.",
            f"{prefix}_answer returns -1 while it has no whole window.",
        ]
    else:
        lines += [
            f"That returns 1 from {least_readings(schema.shortest)} readings on, which are enough "
            f"to answer; training had {schema.shortest} to {schema.longest}.",
            f"{prefix}_answer answers for the recording so far, or returns -1 if that is empty.",
        ]
    if schema.clock:
        unit = (
            "seconds"
            if schema.clock.kind == "date" or schema.clock.date_order
            else f"the unit of {quoted(schema.clock.name)}"
        )
        lines += [
            f"`elapsed` is the time since the reading before, in {unit}.",
            f"Readings are interpolated to one every {schema.interval:.6g}, and counted so.",
        ]
    else:
        lines.append("Readings must come at the same rate as in training.")
    return [
        *lines,
        "",
        "A reading has raw values, in this order. NAN repeats the sensor's last value.",
    ]


def _check_lines(parts: CParts) -> list[str]:
    if not parts.checked:
        return (
            ["The check is left out, so `unknown` only tells of too few readings.", ""]
            if parts.recordings
            else []
        )
    start = (
        "`unknown` is 0 for an ordinary recording"
        if parts.recordings
        else f"{parts.prefix}_unusual returns 0 for an ordinary row"
    )
    return [
        f"{start}. Otherwise do not trust the answer:",
        *(
            f"    {number}  {reason}"
            for number, reason in enumerate(detector_of(parts.model).reasons, 1)
        ),
        "",
    ]
