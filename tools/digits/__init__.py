"""Fits the terms of prompted digits to the default model, and measures them."""
