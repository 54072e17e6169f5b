"""The debugger as a learner sees it: a widget, and the same as text."""
