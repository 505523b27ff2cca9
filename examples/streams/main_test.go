package main

import (
	"strings"
	"testing"
)

func TestOutput(t *testing.T) {
	const want = `from the provider: 1
from the provider: 2
from the provider: 3
to the provider: hold-back-the-sea
both ways: HIGH
both ways: TIDE
`
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil || out.String() != want {
		t.Errorf("got %v and\n%s", err, &out)
	}
}
