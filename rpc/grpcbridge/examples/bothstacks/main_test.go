package main

import (
	"strings"
	"testing"
)

func TestOutput(t *testing.T) {
	const want = `gRPC: user 42 says hello in Welsh
gRPC: no such user (NotFound, nobody@example.org)
Seawall: user 42 says hello in Welsh
Seawall: no such user (NotFound, nobody@example.org)
`
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil || out.String() != want {
		t.Errorf("got %v and\n%s", err, &out)
	}
}
