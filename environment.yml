# conda env create -f environment.yml && conda activate foldwise
# pip takes every version from pyproject.toml.
name: foldwise
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - c-compiler  # for immutables, which Snakemake needs
  - pip
  - pip:
      - --editable .[pinned]
