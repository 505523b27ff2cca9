package main

import (
	"strings"
	"testing"
)

func TestOutput(t *testing.T) {
	const want = `version=2: canary-east 100%
version=1: stable-east 100%
no tag: canary-east 10% stable-east 90%
east is down: stable-west 100%
`
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil || out.String() != want {
		t.Errorf("got %v and\n%s", err, &out)
	}
}
