"""Fits the calibration of prompted digits to the default model, and measures them."""
