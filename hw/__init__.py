"""Reads the KiCad projects in this folder, and simulates their circuits."""
