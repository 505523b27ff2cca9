package live

import (
	"context"
	"fmt"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/live/report"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/strategy"
)

func (a *Agent) followRules(ctx context.Context, read func()) {
	a.store.Follow(ctx, registry.AppKey(a.cfg.Guard.App()), func(doc registry.Document) {
		// A missing document is no deletion: the registry may have come back empty.
		if doc.Version > 0 {
			a.apply(doc)
		}
		read()
	})
}

func (a *Agent) apply(doc registry.Document) {
	rules, err := strategy.ParseRules(doc.Body)
	if err == nil {
		err = a.cfg.Guard.Override(rules)
	}
	if err == nil {
		a.document.Store(&report.Document{Applied: doc.Version})
		return
	}
	a.document.Store(&report.Document{Applied: a.document.Load().Applied, Rejected: doc.Version, Reason: err.Error()})
	a.cfg.Guard.Note(guard.Event{
		Kind:   "rules-refused",
		Detail: fmt.Sprintf("version %d in the registry is ignored, and the last good rules stay: %v", doc.Version, err),
	})
}
