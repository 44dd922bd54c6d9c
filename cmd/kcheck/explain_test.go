package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestExplain(t *testing.T) { testscript.Run(t, scriptParams("testdata/explain")) }
