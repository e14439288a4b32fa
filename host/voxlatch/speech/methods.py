"""Makes the method that a model file is for."""

from importlib import import_module

from ..methods import IMPLEMENTATIONS
from .method import Method
from .models import load


def method_of(model: bytes, floats: bool = False, paper_rate: bool = False) -> Method:
    """`paper_rate` is 6.67 kHz and the telephone band, and only in floats."""
    found = IMPLEMENTATIONS[load(model).method]
    name = found.floats if floats or paper_rate else found.fixed_point
    return getattr(import_module(f".{found.package}", __package__), name)(model, paper_rate)
