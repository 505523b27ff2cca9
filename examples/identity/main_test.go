package main

import (
	"strings"
	"testing"
)

func TestOutput(t *testing.T) {
	const want = `spiffe://shop/web (verified: true) asks for a refund: PermissionDenied
the consumer's files are replaced
spiffe://shop/backoffice (verified: true) asks for a refund: OK
`
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil || out.String() != want {
		t.Errorf("got %v and\n%s", err, &out)
	}
}
