"""C99 for microcontrollers: no heap, no static variable, and known flash and RAM."""
