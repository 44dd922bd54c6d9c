#!/usr/bin/env bash
# Times kcheck beside Ruff on one file or folder. Needs Go, ruff and hyperfine.
set -euo pipefail
target=$(realpath "${1:?usage: versus-ruff.sh PATH}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

CGO_ENABLED=0 go build -C "$(dirname "$0")/.." -o "$scratch/kcheck" ./cmd/kcheck
quoted=$(printf %q "$target")
# Both exit with a failure when they find something.
hyperfine --shell none --ignore-failure --warmup 1 --min-runs 3 \
	--command-name ruff "ruff check --isolated --no-cache --select E4,E7,E9,F --output-format concise $quoted" \
	--command-name kcheck "$scratch/kcheck check --format concise $quoted"
