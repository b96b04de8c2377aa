"""The encoding of a text file, by one call to chardet."""

import codecs
import re
from functools import lru_cache

import numpy as np

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# What Windows writes in each part of the world. Rarer ones would only be mistaken for these.
CODE_PAGES = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("gb18030", "big5", "cp932", "cp949"),
)
EVIDENCE_BYTES = 1 << 18  # from the first letter that is not ASCII; chardet weighs no more
PROBED_BYTES = 4096  # among which UTF-16, or what is no text, has a zero
LONGEST_WORD = 64  # in bytes, of which that letter may be the last
# A lone ° or é fits many code pages. Beside these words, the commonest one then wins.
WESTERN = b" the values with their units die Werte mit ihren Einheiten "
_BETWEEN_WORDS = bytes.maketrans(bytes(range(64)), b" " * 64)  # no second half of a letter


def encoding_of(data: bytes, trained: str | None = None) -> str:
    """Name the encoding of some text. If a model was `trained` on a code page, it is no other."""
    return _detected(_evidence(data), trained)


def telling_word(text: str) -> str:
    """Find the first word that is not ASCII, by which a reader can tell a wrong encoding."""
    at = found.start() if (found := re.search(r"[^\0-\x7f]", text)) else 0
    near = re.split(r'[\s,;|"]', text[max(0, at - LONGEST_WORD // 2) : at + LONGEST_WORD // 2])
    return next((word for word in near if not word.isascii()), "")


def _evidence(data: bytes) -> bytes:
    """Pick the words that tell encodings apart, since a table's digits would drown them."""
    if b"\0" in data[:PROBED_BYTES]:  # only the bytes as they stand show UTF-16
        return data[:EVIDENCE_BYTES]
    if data.isascii():
        return b""
    start = max(0, int((np.frombuffer(data, np.int8) < 0).argmax()) - LONGEST_WORD)
    words = data[start : start + EVIDENCE_BYTES].translate(_BETWEEN_WORDS).split()
    telling = b" ".join(word for word in dict.fromkeys(words) if not word.isascii())
    mark = codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8)
    return mark + WESTERN + telling + b" " * (len(data) <= start + EVIDENCE_BYTES)


@lru_cache(8)  # the files of a folder mostly have the same words
def _detected(evidence: bytes, trained: str | None) -> str:
    import chardet
    from chardet.registry import lookup_encoding

    known = trained and lookup_encoding(trained)
    found = chardet.detect(
        evidence,
        include_encodings=(*UNICODE, *([known] if known else CODE_PAGES)),
        no_match_encoding=None,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"
