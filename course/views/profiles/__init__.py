"""Puts estimates into words and pictures, for the terminal and for notebooks."""
