"""Putting what was written for programmers in the words of the page's reader."""

import re

IN_PYTHON = re.compile(r" \((in Python(?:[^()]|\([^()]*\))*|[^()]* in Python)\)")
BESIDE_FLAG = re.compile(r"\w+=True,? or (--[\w-]+),?")
# Quoted text is the user's, and stays as it is.
ARGUMENT = re.compile(
    r"(?<![\w'-])(time_limit|max_iter|learning_rate_init|preprocessing(?==))(?:='?(\w+)'?)?"
)


def plain_notice(text: str) -> str:
    """A notice tells both kinds of user what to do, and a model keeps it as it was written."""

    def flag(match: re.Match[str]) -> str:
        return " ".join(filter(None, ["--" + match[1].replace("_", "-"), match[2]]))

    return ARGUMENT.sub(flag, BESIDE_FLAG.sub(r"\1", IN_PYTHON.sub("", text)))
