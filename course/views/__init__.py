"""Verdicts, figures and widgets, as HTML and as plain text. They take plain data."""
