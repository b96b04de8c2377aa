"""Runs an exported model on a simulated Arduino Uno, and measures the memory that it takes."""

import re
import shutil
import subprocess
from typing import NamedTuple

import numpy as np
import pytest

FLASH, RAM = 32_256, 2048  # the boot loader takes 512 bytes
HARNESS = 700  # bytes of flash, at most, for the vectors, the start-up and the test's own calls
COMPILE = ["avr-gcc", "-mmcu=atmega328p", "-std=gnu99", "-Os", "-Wall", "-Wextra", "-Werror"]

needs_uno = pytest.mark.skipif(
    not (shutil.which("avr-gcc") and shutil.which("simavr")),
    reason="needs gcc-avr, avr-libc and simavr",
)

# Free RAM is painted first, so that the depth of the stack shows afterwards.
FIRMWARE = """
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
#include <math.h>
#include <string.h>
#include "m.h"

static const float cells[] PROGMEM = {%(cells)s};
static float row[%(width)d], output[%(outputs)d];
extern unsigned char __heap_start;

static void put(char c) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = c; }
static void say(float x)
{
    unsigned char bytes[4];
    memcpy(bytes, &x, 4);
    put('<');
    for (int i = 0; i < 8; i++) put('a' + (bytes[i / 2] >> (i %% 2 ? 0 : 4) & 15));
    put('\\n');
}

int main(void)
{
    unsigned char *p = &__heap_start;
    while (p < (unsigned char *)SP - 8) *(volatile unsigned char *)p++ = 0xA5;
    UCSR0B = _BV(TXEN0);
    %(before)s
    for (unsigned i = 0; i < sizeof cells / sizeof row; i++) {
        memcpy_P(row, cells + i * %(width)d, sizeof row);
        %(each)s
    }
    %(after)s
    for (p = &__heap_start; *p == 0xA5; p++) continue;
    say(RAM_SIZE - (p - &__heap_start) - sizeof row - sizeof output);
    cli();
    sleep_mode();
}
""".replace("RAM_SIZE", str(RAM))
OUTPUTS = "for (unsigned k = 0; k < sizeof output / 4; k++) say(output[k]);"
ROWS = {
    "before": "",
    "each": f"m_predict(row, output); {OUTPUTS} say(m_unusual(row));",
    "after": "",
}
ANSWER = f"m_answer(&state, output, &unknown); {OUTPUTS} say(unknown);"
RECORDING = {  # each row starts with the time that has passed
    "before": "static m_state state; int unknown; m_reset(&state);",
    "each": "m_add(&state, row + 1, row[0]);",
    "after": ANSWER,
}
WINDOWS = RECORDING | {"each": f"if (m_add(&state, row + 1, row[0])) {{ {ANSWER} }}", "after": ""}


class Run(NamedTuple):
    outputs: np.ndarray  # for each answer
    unknown: np.ndarray
    flash: int  # of the whole program, but for its readings
    ram: int  # the most that was in use, but for the caller's reading and output

    def check(self, memory):
        """What an export states is enough, and not far more."""
        assert self.flash - HARNESS <= memory.flash_by_chip["AVR"] <= 1.25 * self.flash
        assert self.ram <= memory.ram <= self.ram + 400


def on_uno(folder, rows, n_outputs, calls):
    """`folder` has m.c and m.h."""
    cells = ", ".join("NAN" if np.isnan(x) else f"{x:.9g}" for x in rows.ravel())
    words = {"cells": cells, "width": rows.shape[1], "outputs": n_outputs}
    (folder / "main.c").write_text(FIRMWARE % (words | calls))
    if not (folder / "m.o").exists():
        subprocess.run([*COMPILE, "-c", "m.c"], cwd=folder, check=True)
    subprocess.run([*COMPILE, "main.c", "m.o", "-lm", "-o", "uno.elf"], cwd=folder, check=True)
    text, data = map(int, subprocess.check_output(["avr-size", folder / "uno.elf"]).split()[6:8])
    simulate = ["simavr", "-m", "atmega328p", "-f", "16000000", folder / "uno.elf"]
    ran = subprocess.run(simulate, capture_output=True, text=True, timeout=120, check=True)
    digits = "".join(re.findall("<([a-p]{8})", ran.stdout + ran.stderr))
    as_hex = digits.translate(str.maketrans("abcdefghijklmnop", "0123456789abcdef"))
    *said, ram = np.frombuffer(bytes.fromhex(as_hex), "<f4")
    answers = np.reshape(said, (-1, n_outputs + 1))
    return Run(answers[:, :-1], answers[:, -1], text + data - 4 * rows.size, int(ram))
