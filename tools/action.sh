#!/usr/bin/env bash
# The body of action.yml: builds kcheck from the action's own checkout, and runs it.
# It keeps to bash 3.2, which macOS has.
set -eo pipefail

case $INPUT_COMMAND in
check | verify) ;;
*) echo "::error::The command input must be check or verify." && exit 2 ;;
esac

kcheck=$RUNNER_TEMP/kcheck$(go env GOEXE)
CGO_ENABLED=0 GOWORK=off go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -o "$kcheck" ./cmd/kcheck

read -r -d '' -a flags <<<"$INPUT_ARGS" || true # which fails at the end of its input
paths=()
while read -r path; do
	case $path in
	"") ;;
	-*) paths+=("./$path") ;; # a path is never a flag
	*) paths+=("$path") ;;
	esac
done <<<"$INPUT_PATHS"

if [ -n "$INPUT_OUTPUT_FILE" ]; then exec >"$INPUT_OUTPUT_FILE"; fi
exec "$kcheck" "$INPUT_COMMAND" --format "$INPUT_FORMAT" "${flags[@]}" "${paths[@]}"
