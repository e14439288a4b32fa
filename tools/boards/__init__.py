"""Check the boards in hw/, and write what a board house needs. It runs on KiCad's own Python.

/usr/bin/python3 -m tools.boards export
"""
