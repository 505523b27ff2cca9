package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/seawall/seawall/live/control"
	"github.com/seawall/seawall/registry"
)

// documentFlags are what the policy and rules commands share.
type documentFlags struct {
	fleet *fleetFlags
	out   *printer
	opts  control.Options
}

// writes gives a command the flags of one that changes a document.
func (d *documentFlags) writes(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	flags.BoolVar(&d.opts.DryRun, "dry-run", false, "check and print the change, but do not write it")
	flags.BoolVar(&d.opts.Force, "force", false, "write a change that cannot be checked, or that undoes a live edit")
	flags.StringVar(&d.opts.Author, "author", "", "who the history names (default $SEAWALL_AUTHOR, else user@host)")
	flags.StringVar(&d.opts.Note, "note", "", "why, for the history")
	return cmd
}

// write makes a change, and prints it with the registry that it went to.
func (d *documentFlags) write(cmd *cobra.Command, app string, change func(context.Context, *control.Editor, control.Options) (*control.Result, error)) error {
	return d.fleet.use(cmd, func(ctx context.Context, fleet *fleet) error {
		opts := d.opts
		opts.Author = cmp.Or(opts.Author, os.Getenv("SEAWALL_AUTHOR"), currentUser())
		result, err := change(ctx, fleet.editor, opts)
		if errors.Is(err, control.ErrNeedsForce) {
			return fmt.Errorf("%w\nNothing was written to %s. To write it all the same, add --force", err, fleet.registry)
		}
		if err != nil {
			return err
		}
		if first := result.Version == 0 || result.Version == 1 && result.Written; first && app != "" {
			result.Warnings = append(result.Warnings, fleet.unknownApp(ctx, app)...)
		}
		warn(cmd, result.Warnings...)
		view := struct {
			Registry string `json:"registry"`
			App      string `json:"app"`
			DryRun   bool   `json:"dryRun"`
			*control.Result
		}{fleet.registry.String(), app, opts.DryRun, result}
		return d.out.print(cmd, view, func(r *report) {
			r.line("registry %s, %s", fleet.registry, scopeOf(app))
			r.changes(result.Changes, "")
			switch {
			case result.Written:
				r.line("Wrote version %d.", result.Version)
			case len(result.Changes) > 0:
				r.line("Dry run: nothing was written.")
			default:
				r.line("No change: nothing was written.")
			}
		})
	})
}

// unknownApp warns of what may be a slip of the hand. It cannot refuse: rules may come before their App does.
func (f *fleet) unknownApp(ctx context.Context, app string) []string {
	instances, err := registry.List(ctx, f.registry, "")
	if err != nil || slices.ContainsFunc(instances, func(i registry.Instance) bool { return i.App == app }) {
		return nil
	}
	return []string{fmt.Sprintf("the App %q is new to the registry, which lists providers and processes that report to a console: check its spelling", app)}
}

func (r *report) changes(changes control.Changes, indent string) {
	for line := range strings.Lines(changes.String()) {
		r.line("%s%s", indent, strings.TrimSuffix(line, "\n"))
	}
}

func scopeOf(app string) string {
	if app == "" {
		return "every consumer"
	}
	return "App " + app
}

func currentUser() string {
	name := "unknown"
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	host, _ := os.Hostname() // an author without one is still of use
	return name + "@" + host
}

func (d *documentFlags) history(cmd *cobra.Command, app string) error {
	return d.fleet.use(cmd, func(ctx context.Context, fleet *fleet) error {
		history, err := fleet.editor.History(ctx, app)
		if err != nil {
			return err
		}
		return d.out.print(cmd, history, func(r *report) {
			if len(history) == 0 {
				r.line("The registry %s has no document for %s.", fleet.registry, scopeOf(app))
			}
			for _, revision := range history {
				r.line("%s", headline(revision.Document))
				if revision.Damage != "" {
					r.line("  cannot be read: %s", revision.Damage)
				}
				r.changes(revision.Changes, "  ")
			}
		})
	})
}

func headline(doc *control.Document) string {
	return fmt.Sprintf("version %d, %s, by %s: %s", doc.Version, doc.Time.UTC().Format(time.RFC3339), doc.Author, doc.Note)
}

// parseVersion reads an optional argument; without it the version is 0.
func parseVersion(args []string) (int64, error) {
	if len(args) == 0 {
		return 0, nil
	}
	version, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil || version < 1 {
		return 0, usageError{fmt.Errorf("%q is not a version: the history lists them", args[0])}
	}
	return version, nil
}

// errEmptyApp keeps a shell variable that is not set from widening a change to every consumer.
var errEmptyApp = errors.New("the App's name is empty")
