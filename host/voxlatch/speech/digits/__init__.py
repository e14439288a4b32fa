"""Prompted digits: a customer's file of ten templates, and the scoring of answers against it."""

from .calibration import Calibration, shipped_calibration
from .enrolment import DigitEnroller, DigitFile, Said
from .scoring import DIGITS, Cues, Digits, Heard, check_prompt

__all__ = [
    "DIGITS",
    "Calibration",
    "Cues",
    "DigitEnroller",
    "DigitFile",
    "Digits",
    "Heard",
    "Said",
    "check_prompt",
    "shipped_calibration",
]
