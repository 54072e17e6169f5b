# conda env create -f environment.yml && conda activate cuda-matmul-course && course lab
# CuPy has no build for macOS: there, delete its line.
name: cuda-matmul-course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - cupy>=13.4
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - matplotlib-base>=3.8
  - numba>=0.61
  - numpy>=2.0
  - psutil>=5.9
  - scipy>=1.13
  - pip
  - pip:
      - .
