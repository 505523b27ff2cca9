package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set only by the linker, for a build from an archive: -ldflags "-X main.version=v1.2.3".
var version string

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of this build",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "seawall", cmd.Root().Version)
			return err
		},
	}
}

func currentVersion() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return fmt.Sprintf("%s %s %s/%s", describeBuild(version, info), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// describeBuild says which source a binary was built from, as far as the toolchain recorded it.
func describeBuild(linked string, info *debug.BuildInfo) string {
	var notes []string
	name := info.Main.Version
	if replace := info.Main.Replace; replace != nil {
		// The required version says nothing of the code that stood in for it.
		name = replace.Version
		notes = append(notes, "from "+replace.Path)
	}
	if linked != "" {
		name = linked
	}
	if name == "" || name == "(devel)" {
		name = "devel"
	}
	for _, s := range info.Settings {
		switch {
		case s.Key == "vcs.revision":
			notes = append(notes, fmt.Sprintf("revision %.12s", s.Value))
		case s.Key == "vcs.modified" && s.Value == "true":
			notes = append(notes, "with uncommitted changes")
		}
	}
	if len(notes) == 0 {
		return name
	}
	return name + " (" + strings.Join(notes, ", ") + ")"
}
