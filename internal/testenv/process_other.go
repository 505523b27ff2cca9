//go:build !unix

package testenv

import (
	"os"
	"testing"
)

func suspend(t testing.TB, _ *os.Process, _ bool) {
	t.Helper()
	t.Skip("freezing a process needs Unix signals")
}

// tieToTestBinary does nothing here: only the test's cleanup ends the server.
func tieToTestBinary(*os.Process) (untie func(), err error) { return func() {}, nil }
