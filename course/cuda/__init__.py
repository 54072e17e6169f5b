"""From CUDA C++ source to PTX, with the names, types and lines that diagnoses need."""
