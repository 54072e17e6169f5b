"""The same launches on a real GPU, through CuPy, in a process that can be thrown away."""
