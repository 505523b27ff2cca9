package main

import (
	"strings"
	"testing"
	"testing/synctest"
)

func TestOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const want = `5 writes in this second: 10 of 10 reads pass
20 writes in this second: 0 of 10 reads pass
0 writes in this second: 10 of 10 reads pass
under report: 2 of 10 look-ups pass
under checkout: 10 of 10 look-ups pass
`
		var out strings.Builder
		if err := run(t.Context(), &out); err != nil || out.String() != want {
			t.Errorf("got %v and\n%s", err, &out)
		}
	})
}
