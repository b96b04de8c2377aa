"""Common boards, by the memory that they leave to a sketch."""

from typing import NamedTuple


class Board(NamedTuple):
    name: str
    chip: str  # the family whose code is most like its own
    flash: int  # in bytes, without the boot loader
    ram: int


AVR_REACH = 64_000  # bytes of flash that a 16-bit pointer reaches, less room for the start-up code
BOARDS = (
    Board("Arduino Uno or Nano", "AVR", 32_256, 2048),
    Board("Arduino Mega", "AVR", AVR_REACH, 8192),
    Board("STM32 Blue Pill", "ARM Cortex-M", 65_536, 20_480),
    Board("Arduino Uno R4 or Zero", "ARM Cortex-M", 245_760, 32_768),
    Board("Arduino Nano 33 BLE", "ARM Cortex-M", 983_040, 262_144),
    Board("ESP32", "ARM Cortex-M", 1_310_720, 327_680),
    Board("Raspberry Pi Pico", "ARM Cortex-M", 2_093_056, 262_144),
)
UNO = BOARDS[0]
