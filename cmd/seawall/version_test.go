package main

import (
	"runtime/debug"
	"testing"
)

func TestDescribeBuild(t *testing.T) {
	checkout := func(modified string) debug.BuildInfo {
		return debug.BuildInfo{Main: debug.Module{Version: "(devel)"}, Settings: []debug.BuildSetting{
			{Key: "vcs.revision", Value: "0123456789abcdef0123"}, {Key: "vcs.modified", Value: modified},
		}}
	}
	replaced := debug.Module{Version: "v1.2.3", Replace: &debug.Module{Path: "../seawall", Version: "(devel)"}}
	for _, tc := range []struct {
		linked string
		info   debug.BuildInfo
		want   string
	}{
		{"", debug.BuildInfo{}, "devel"},
		{"", debug.BuildInfo{Main: debug.Module{Version: "v1.2.3"}}, "v1.2.3"},
		{"", debug.BuildInfo{Main: replaced}, "devel (from ../seawall)"},
		{"", checkout("false"), "devel (revision 0123456789ab)"},
		{"", checkout("true"), "devel (revision 0123456789ab, with uncommitted changes)"},
		{"v2.0.0", debug.BuildInfo{}, "v2.0.0"},
		{"v2.0.0", checkout("true"), "v2.0.0 (revision 0123456789ab, with uncommitted changes)"},
	} {
		if got := describeBuild(tc.linked, &tc.info); got != tc.want {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}
