package change

import (
	"context"
	"errors"
	"fmt"

	"github.com/seawall/seawall/live/control"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/strategy"
)

// base is what an edit starts from. A stored document replaces the rules that processes run, so where there is none
// yet, or no longer, the base is those rules: otherwise adding one rule would remove all the others.
type base struct {
	*control.Document
	adopted []byte   // the rules in force, if the registry has no document
	doubts  []string // why they may not be the whole story
}

func (d *Desk) baseOf(ctx context.Context, app string) (*base, error) {
	doc, err := d.Editor.Read(ctx, app)
	if err != nil {
		return nil, err
	}
	b := &base{Document: doc}
	if doc.Version > 0 || doc.Damage != "" {
		return b, nil
	}
	if app == "" {
		b.adopted = d.Remembered()
	} else if running := d.Fleet.RunningRules(app); len(running) > 0 { // with none, control warns
		if b.adopted = []byte(running[0]); len(running) > 1 {
			b.doubts = []string{fmt.Sprintf("The instances of %s run %d different sets of rules. All would get the most common one, with this change.", app, len(running))}
		}
	}
	if b.adopted != nil {
		if b.Rules, err = strategy.ParseRules(b.adopted); err != nil {
			return nil, fmt.Errorf("the rules that %s is running cannot be read: %w", app, err)
		}
	}
	return b, nil
}

// adopt stores the rules in force as a version of their own, so that the first edit can be rolled back.
func (d *Desk) adopt(ctx context.Context, r Request, b *base) error {
	if b.adopted == nil {
		return nil
	}
	_, err := d.Editor.Store.Put(ctx, Key(r.App), registry.Document{Author: r.Author, Note: "the rules that were in force", Body: b.adopted})
	if errors.Is(err, registry.ErrConflict) {
		return nil // someone else was first, and the edit applies to theirs
	}
	return err
}

// Key names an app's document in the registry.
func Key(app string) string {
	if app == "" {
		return registry.PolicyKey
	}
	return registry.AppKey(app)
}

// preset is a store as it will be once a body is adopted, for dry runs.
type preset struct {
	registry.Store
	body []byte
}

func (p preset) Get(context.Context, string) (registry.Document, error) {
	return registry.Document{Version: 1, Body: p.body}, nil
}
