package change

import (
	"context"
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
	var causes []string
	for _, app := range slices.Compact(apps) {
		b, err := d.baseOf(ctx, app)
		if err != nil {
			return nil, err
		}
		if forcedBy(b.Rules, r.Name) {
			causes = append(causes, app)
		}
	}
	edit := func(draft *control.Draft) error {
		if forces(draft.Methods[r.Name].Policy) {
			if err := draft.UnsetPolicy(r.Name, "breaker"); err != nil {
				return err
			}
		}
		if forcedBy(draft.Rules, r.Name) { // by the override of its whole service, which stays for the other methods
			return setBreaker(draft, r.Name, "auto")
		}
		return nil
	}
	if len(causes) == 0 {
		if !heldOpen {
			return nil, plain{r.Name + " has no forced downgrade", control.ErrNotFound}
		}
		// Code holds it open, or a document that the registry has lost.
		causes, edit = []string{""}, func(draft *control.Draft) error { return setBreaker(draft, r.Name, "auto") }
	}
	total := new(Outcome)
	for _, r.App = range causes {
		outcome, err := d.edit(ctx, r, edit)
		if err != nil {
			return nil, err
		}
		total.Changes, total.Warnings = append(total.Changes, outcome.Changes...), append(total.Warnings, outcome.Warnings...)
		total.Written, total.Held = total.Written || outcome.Written, total.Held || outcome.Held
	}
	return total, nil
}
