"""One module for each notebook: its exercises, cases, hints and misconceptions."""
