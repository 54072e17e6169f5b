"""Whole programs. The host code runs natively in a child process, and its CUDA calls come here."""
