"""A part of CuPy that needs no GPU. docs/cupy.md says which part.

NumPy does the arithmetic, on views of memory that is kept from the user as a GPU's would be. These
files need nothing else, so that an answer's own process can hold them. Kernels and estimates are
asked of `simulated`, through `link`.
"""
