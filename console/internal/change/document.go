package change

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/seawall/seawall/console/internal/fleet"
	"github.com/seawall/seawall/live/control"
	"github.com/seawall/seawall/strategy"
)

// Item is a rule, a reply or an override, with the name and the value that a [Request] takes.
type Item[T any] struct {
	Name  string `json:"name"`
	Value T      `json:"value"`
}

// Document is what the console's forms edit.
type Document struct {
	Revision
	Running   bool                   `json:"running"` // the registry holds no rules, so these are the ones that processes run
	Rules     []Item[strategy.Rule]  `json:"rules"`
	Replies   []Item[Reply]          `json:"replies"`
	Overrides []Item[Override]       `json:"overrides"`
	Refusals  map[string]fleet.Rates `json:"refusals"` // by rule
}

// Revision is one stored version.
type Revision struct {
	Version int64           `json:"version"`
	Author  string          `json:"author"`
	Time    time.Time       `json:"time"`
	Note    string          `json:"note"`
	Damage  string          `json:"damage"`
	Changes control.Changes `json:"changes"`
}

func revisionOf(doc *control.Document, changes control.Changes) Revision {
	return Revision{doc.Version, doc.Author, doc.Time, doc.Note, doc.Damage, changes}
}

// Document returns an app's document, less the overrides that have lapsed. A resource that is not "" narrows its rules.
func (d *Desk) Document(ctx context.Context, app, resource string) (*Document, error) {
	b, err := d.baseOf(ctx, app)
	if err != nil {
		return nil, err
	}
	rules := b.inForce()
	doc := &Document{Revision: revisionOf(b.Document, nil), Running: b.Rules.Rules == nil, Refusals: d.Fleet.Refusals(app)}
	for i, id := range rules.IDs() {
		if rule := rules.Rules[i]; resource == "" || strategy.NewPattern(rule.Resource).Matches(resource) {
			doc.Rules = append(doc.Rules, Item[strategy.Rule]{id, rule})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(rules.Replies)) {
		doc.Replies = append(doc.Replies, Item[Reply]{name, replyForm(rules.Replies[name])})
	}
	for _, name := range slices.Sorted(maps.Keys(rules.Methods)) {
		if o := rules.Methods[name]; !o.Lapsed(time.Now()) {
			doc.Overrides = append(doc.Overrides, Item[Override]{name, Override{Policy: o.Policy.String(), Until: o.Until, Mode: modeOf(o.Off)}})
		}
	}
	return doc, nil
}

// History returns an app's versions, newest first.
func (d *Desk) History(ctx context.Context, app string) (out []Revision, err error) {
	history, err := d.Editor.History(ctx, app)
	for _, version := range history {
		out = append(out, revisionOf(version.Document, version.Changes))
	}
	return out, err
}
