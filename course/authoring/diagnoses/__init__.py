"""Misconceptions that any pack may use."""
