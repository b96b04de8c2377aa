"""Writers of the instruments' formats, for simulated spectra."""

import struct

import numpy as np


def jcamp(x, y, title="s", more="", units="ABSORBANCE"):
    counts = np.round(y * 1e7).astype(int)
    rows = [f"{x[at]:g} " + " ".join(map(str, counts[at : at + 6])) for at in range(0, len(x), 6)]
    return (
        f"##TITLE={title}\n##JCAMP-DX=4.24 $$ simulated\n{more}"
        f"##XUNITS=NANOMETERS\n##YUNITS={units}\n"
        f"##YFACTOR=1e-7\n##FIRSTX={x[0]} $$ nm\n##LASTX={x[-1]}\n##NPOINTS={len(x)}\n"
        "##XYDATA=(X++(Y..Y))\n" + "\n".join(rows) + "\n##END=\n"
    ).encode()


def spc(x, y, exponent=-128, own_axis=False):
    rows = np.atleast_2d(y)
    flags = 4 * (len(rows) > 1) + 128 * own_axis
    head = struct.pack("<BBBbIddI", flags, 0x4B, 0, exponent, len(x), x[0], x[-1], len(rows))
    data = head.ljust(512, b"\0") + (x.astype("<f4").tobytes() if own_axis else b"")
    for at, row in enumerate(rows):
        own = exponent if len(rows) > 1 else 0  # a lone spectrum's is in the main header
        values = (
            row.astype("<f4") if exponent == -128 else (row * 2 ** (32 - exponent)).astype("<i4")
        )
        data += struct.pack("<BbH", 0, own, at).ljust(32, b"\0") + values.tobytes()
    return data


def opus(x, y, kinds=(1, 4)):
    """The single channel (1) is junk, and the absorbance (4) is the spectrum."""
    numbers = {"FXV": x[0], "LXV": x[-1], "CSF": 1.0, "MXY": y.max(), "MNY": y.min()}
    status = b"".join(
        struct.pack("<4shhi", key, 0, 2, n) for key, n in [(b"DPF", 1), (b"NPT", len(x))]
    )
    status += b"".join(struct.pack("<4shhd", key.encode(), 1, 4, n) for key, n in numbers.items())
    status += struct.pack("<4shh4s", b"DXU", 3, 2, b"WN") + b"END".ljust(8, b"\0")
    blocks = []
    for kind in kinds:
        code = 3 | (3 if kind == 4 else 1) << 2 | kind << 10
        blocks += [(code, (y if kind == 4 else 0 * y).astype("<f4").tobytes()), (code | 16, status)]
    start, listed = 24 + 12 * 40, struct.pack("<3i", 13 << 10, 120, 24)
    for code, content in blocks:
        listed += struct.pack("<3i", code, len(content) // 4, start)
        start += len(content)
    head = b"\n\n\xfe\xfe" + struct.pack("<d3i", 920622.0, 24, 40, len(blocks) + 1)
    return head + listed.ljust(480, b"\0") + b"".join(content for _, content in blocks)
