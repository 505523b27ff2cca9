// Package change turns what an operator does in the console's forms into edits by package control, and says
// beforehand what each would do.
package change

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seawall/seawall/console/internal/fleet"
	"github.com/seawall/seawall/live/control"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/strategy"
)

// Desk reads and changes documents. An app of "" is the overrides for every consumer.
type Desk struct {
	Editor *control.Editor
	Fleet  *fleet.Fleet
	// Remembered returns the last good overrides for every consumer, or nil.
	Remembered func() []byte
}

// Request is one thing that an operator wants.
type Request struct {
	App string `json:"app"`
	// Op is rule, reply, override, force, lift or rollback.
	Op   string `json:"op"`
	Name string `json:"name"` // a rule's identity, a reply's name or a method
	// Was is the item as the operator saw it, and Value as it should be. No Was adds it, and no Value removes it.
	// For a rollback they are version numbers.
	Was   json.RawMessage `json:"was"`
	Value json.RawMessage `json:"value"`

	Author string `json:"author"`
	Note   string `json:"note"`
	DryRun bool   `json:"dryRun"`
	Accept bool   `json:"accept"` // write despite warnings
}

// Outcome is what a request did or would do. One with Warnings is Held until it is accepted.
type Outcome struct {
	control.Result
	Held bool `json:"held"`
}

// Make checks a request and, unless it is a dry run or is held, carries it out.
func (d *Desk) Make(ctx context.Context, r Request) (*Outcome, error) {
	switch r.Op {
	case "lift":
		return d.lift(ctx, r)
	case "rollback":
		return d.rollback(ctx, r)
	}
	edit, err := r.edit()
	if err != nil {
		return nil, invalid(err)
	}
	return d.edit(ctx, r, edit)
}

func (r *Request) options(dryRun bool) control.Options {
	// Forcing turns control's doubts into warnings, which the operator must accept.
	return control.Options{Author: r.Author, Note: r.Note, DryRun: dryRun, Force: true}
}

// stops reports whether the request ends with its preview.
func (r *Request) stops(preview *Outcome) bool {
	for i, warning := range preview.Warnings {
		preview.Warnings[i] = strings.TrimPrefix(warning, "forced: ")
	}
	preview.Held = len(preview.Warnings) > 0 && !r.Accept
	return r.DryRun || preview.Held || len(preview.Changes) == 0 && r.Op != "rollback"
}

func (d *Desk) edit(ctx context.Context, r Request, edit func(*control.Draft) error) (*Outcome, error) {
	base, err := d.baseFor(ctx, r)
	if err != nil {
		return nil, err
	}
	offline, checking := &control.Editor{Store: d.Editor.Store}, *d.Editor
	// A downgrade is needed most when providers cannot answer, and a consumer vouches for the method as well.
	if (r.Op == "force" || r.Op == "lift") && len(d.Fleet.Policies(r.Name)) > 0 {
		checking.Providers = nil
	}
	if base.running != nil {
		checking.Store = preset{d.Editor.Store, base.running}
	}
	var after *strategy.Rules
	result, err := checking.Edit(ctx, r.App, r.options(true), func(draft *control.Draft) error {
		after = draft.Rules
		return edit(draft)
	})
	if err != nil {
		return nil, tidy(err)
	}
	result.Warnings = slices.Concat(d.Fleet.Warnings(r.App, base.inForce(), after), result.Warnings, base.doubts())
	if preview := (&Outcome{Result: *result}); r.stops(preview) {
		return preview, nil
	}
	if err := base.adopt(ctx, d.Editor.Store, r.Author); errors.Is(err, registry.ErrConflict) {
		return d.edit(ctx, r, edit) // someone else was first, and their version may still hold no rules
	} else if err != nil {
		return nil, err
	}
	if result, err = offline.Edit(ctx, r.App, r.options(false), edit); err != nil {
		return nil, tidy(err)
	}
	return &Outcome{Result: *result}, nil
}

// ErrOvertaken means that the document is no longer at the version from which the operator chose to roll back.
var ErrOvertaken = errors.New("someone else changed this document meanwhile: look at its history again")

// pinned is a store that writes only on top of one version.
type pinned struct {
	registry.Store
	version int64
}

func (p pinned) Put(ctx context.Context, key string, doc registry.Document) (registry.Document, error) {
	if doc.Version != p.version {
		return registry.Document{}, ErrOvertaken
	}
	return p.Store.Put(ctx, key, doc)
}

func (d *Desk) rollback(ctx context.Context, r Request) (*Outcome, error) {
	var from, to int64
	if err := errors.Join(json.Unmarshal(r.Was, &from), json.Unmarshal(r.Value, &to)); err != nil {
		return nil, invalid(fmt.Errorf("a rollback takes two version numbers: %w", err))
	}
	editor := &control.Editor{Store: pinned{d.Editor.Store, from}}
	result, err := editor.Rollback(ctx, r.App, to, r.options(true))
	if err != nil {
		return nil, err
	}
	if result.Version != from {
		return nil, ErrOvertaken
	}
	history, err := editor.History(ctx, r.App)
	if err != nil {
		return nil, err
	}
	isTarget := func(v control.Revision) bool { return v.Version == to || to == 0 && v.Version < from && v.Damage == "" }
	if i := slices.IndexFunc(history, isTarget); i >= 0 {
		result.Warnings = append(d.Fleet.Warnings(r.App, history[0].Rules, history[i].Rules), result.Warnings...)
	}
	if preview := (&Outcome{Result: *result}); r.stops(preview) {
		return preview, nil
	}
	if result, err = editor.Rollback(ctx, r.App, to, r.options(false)); err != nil {
		return nil, err
	}
	return &Outcome{Result: *result}, nil
}
