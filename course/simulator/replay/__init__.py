"""Goes forwards and backwards through a launch.

A launch does the same thing each time that it runs, so any block can be recorded when it is wanted.
Going backwards then undoes nothing: the state after any step is read out of the recording.
"""
