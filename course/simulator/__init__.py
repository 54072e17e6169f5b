"""Runs PTX on the CPU and checks every memory access. It knows nothing of exercises."""
