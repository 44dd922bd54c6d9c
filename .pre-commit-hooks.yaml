- id: kcheck
  name: kcheck
  description: Find indexing bugs in Numba CUDA kernels.
  entry: kcheck check --force-exclude
  language: golang
  types_or: [python, jupyter]
  # kcheck is parallel itself, and a finding can span the files of two batches.
  require_serial: true
  minimum_pre_commit_version: "3.0.0"
