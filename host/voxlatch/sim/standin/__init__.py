"""Stand-ins for a Pico's modules, for a child process under CPython or unix MicroPython.

They hold no more than the drivers use, and pass all of it to the simulator over a pipe.
"""
