"""Runs a long launch many times faster than the interpreter, with the same outcome.

Most blocks do just what another did, to other data. So a block runs with only its bounds checked,
and leaves a signature: which threads ran what, and where. The first block with each signature is
undone and given to the interpreter, whose verdict and counts then hold for all the others. What
blocks do to each other is checked from a log. At any suspicion all is undone, and the interpreter
goes on alone.
"""
