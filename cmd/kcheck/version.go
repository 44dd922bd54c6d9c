package main

import (
	"runtime/debug"
	"strings"
)

// version is set by a release build, with -ldflags "-X main.version=1.2.3".
var version string

// sourceVersion serves a build that carries no version, such as pre-commit's.
const sourceVersion = "0.1.0"

func currentVersion() string {
	if version != "" {
		return version
	}
	// A pseudo-version or a modified tree has a suffix, and names no release.
	if info, ok := debug.ReadBuildInfo(); ok && !strings.ContainsAny(info.Main.Version, "-+") {
		if tag, ok := strings.CutPrefix(info.Main.Version, "v"); ok {
			return tag
		}
	}
	return sourceVersion
}
