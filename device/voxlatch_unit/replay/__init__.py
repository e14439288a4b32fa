"""Tells a recording from a person: nobody says a phrase the same way twice.

block -> spectrum -> peaks -> their similarity to each remembered fingerprint
"""
