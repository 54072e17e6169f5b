# conda env create -f environment.yml && conda activate cuda-matmul-course && course lab
# CuPy has no build for macOS: there, delete its line.
name: cuda-matmul-course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - anywidget>=0.9
  - cupy>=13.4
  - ipywidgets>=7.7
  - jupyterlab>=4.2
  - matplotlib-base>=3.8
  - numba>=0.62,<0.63  # or on an Intel Mac pip would have to replace it
  - numpy>=2.0
  - psutil>=5.9
  - scipy>=1.13
  - pip
  - pip:
      - .
