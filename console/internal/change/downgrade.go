package change

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/seawall/seawall/live/control"
	"github.com/seawall/seawall/strategy"
)

func setBreaker(d *control.Draft, method, mode string) error {
	keys, err := strategy.Parse("breaker=" + mode)
	if err != nil {
		return err
	}
	return d.SetPolicy(method, keys, 0)
}

func forces(s strategy.Settings) bool {
	mode, _ := s.Get("breaker")
	return mode == "open"
}

func forcedBy(rules *strategy.Rules, method string) bool {
	level, _ := rules.Override(method, time.Now())
	return forces(level.Service.With(level.Method))
}

// lift ends a method's forced downgrade in every document that causes it, so the operator need not know which does.
func (d *Desk) lift(ctx context.Context, r Request) (*Outcome, error) {
	apps, heldOpen := []string{""}, false
	for _, b := range d.Fleet.Breakers("", r.Name) {
		if b.States["forced-open"] > 0 {
			apps, heldOpen = append(apps, b.App), true
		}
	}
	unset := func(draft *control.Draft) error {
		if own := draft.Methods[r.Name]; forces(own.Policy) && !own.Off {
			if err := draft.UnsetPolicy(r.Name, "breaker"); err != nil {
				return err
			}
		}
		if forcedBy(draft.Rules, r.Name) { // by the override of its whole service, which stays for the other methods
			return setBreaker(draft, r.Name, "auto")
		}
		return nil
	}
	overrule := func(draft *control.Draft) error { return setBreaker(draft, r.Name, "auto") }
	edits := map[string]func(*control.Draft) error{}
	for _, app := range slices.Compact(apps) {
		switch b, err := d.baseOf(ctx, app); {
		case err != nil:
			return nil, err
		case forcedBy(b.Rules, r.Name), b.lost && forcedBy(b.inForce(), r.Name):
			edits[app] = unset
		case forcedBy(b.inForce(), r.Name): // by a local file
			edits[app] = overrule
		}
	}
	if len(edits) == 0 {
		if !heldOpen {
			return nil, plain{r.Name + " has no forced downgrade", control.ErrNotFound}
		}
		edits[""] = overrule // code holds it open, or a document that the registry has lost
	}
	total := new(Outcome)
	for _, r.App = range slices.Sorted(maps.Keys(edits)) {
		outcome, err := d.edit(ctx, r, edits[r.App])
		if err != nil {
			return nil, err
		}
		total.Changes, total.Warnings = append(total.Changes, outcome.Changes...), append(total.Warnings, outcome.Warnings...)
		total.Written, total.Held = total.Written || outcome.Written, total.Held || outcome.Held
	}
	return total, nil
}
