"""How long work would take on a GPU.

For a launch: `outline` takes the checks out of its kernel, `skeleton` and `sampling` run the little
of it that decides its counts, and `instructions` and `assembler` make those NVIDIA's. `occupancy`,
`traffic`, `atomics` and `latency` each answer one question, and `timing` puts the answers together.
"""
