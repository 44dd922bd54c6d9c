name: kcheck
description: Find indexing bugs in Numba CUDA kernels.

inputs:
  command:
    description: check or verify.
    default: check
  paths:
    description: Files and folders to check, one on each line.
    default: .
  args:
    description: More flags, separated by white space. Quotes have no meaning here.
    default: ""
  format:
    description: The output format. The default annotates the pull request.
    default: github
  output-file:
    description: A file to write the report to, in place of the log.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    # Inputs reach the script as variables, so that no input is read as shell code.
    - run: bash "$GITHUB_ACTION_PATH/tools/action.sh"
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_OUTPUT_FILE: ${{ inputs.output-file }}
