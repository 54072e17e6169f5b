"""From an exercise and the text of an answer to a verdict. No clock, GPU or notebook state counts."""
