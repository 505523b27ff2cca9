package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/seawall/seawall/status"
)

// A rule that did not apply to the calls would make the figures meaningless.
func TestHotRuleAppliesToEachValue(t *testing.T) {
	call, stop, err := guarded(2, strings.Replace(hotRule, "1000000000/s", "1/h", 1))()
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	for i, want := range []error{nil, nil, status.ErrLimited, status.ErrLimited} {
		if err := call(i); !errors.Is(err, want) {
			t.Errorf("call %d: got %v, want %v", i, err, want)
		}
	}
}
