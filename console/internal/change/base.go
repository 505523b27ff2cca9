package change

import (
	"context"
	"fmt"
	"time"

	"github.com/seawall/seawall/internal/retry"
	"github.com/seawall/seawall/live/control"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/strategy"
)

// An edit waits this long for instances to report what they made of the newest version.
const catchUp, catchUpPause = 4 * time.Second, 100 * time.Millisecond

// base is what an edit starts from. Stored rules replace those that processes run, so where none are stored yet, or
// no longer, the first edit must adopt those: otherwise adding one rule would remove all the others.
type base struct {
	*control.Document
	running *strategy.Rules // those in force, if the document does not hold them
	lost    bool            // they come from a document that the registry no longer has
	behind  bool            // no instance has reported since this version was written
	sets    int             // how many different ones the instances run
}

func (d *Desk) baseOf(ctx context.Context, app string) (*base, error) {
	doc, err := d.Editor.Read(ctx, app)
	if err != nil {
		return nil, err
	}
	b := &base{Document: doc}
	var file []byte
	switch {
	case doc.Damage != "":
	case app == "" && doc.Version == 0:
		file, b.lost = d.Remembered(), true
	case app != "" && doc.Rules.Rules == nil:
		if found := d.Fleet.RunningRules(app, doc.Version); len(found.Files) > 0 { // with none, control warns
			file, b.lost, b.behind, b.sets = []byte(found.Files[0]), found.Lost, found.Behind, len(found.Files)
		}
	}
	if file == nil {
		return b, nil
	}
	if b.running, err = strategy.ParseRules(file); err != nil {
		return nil, fmt.Errorf("the rules that %s is running cannot be read: %w", app, err)
	}
	if b.behind { // an override that was just lifted must not come back
		b.running.Methods = doc.Rules.Methods
	}
	if app != "" && b.running.Rules == nil {
		b.running.Rules = []strategy.Rule{}
	}
	return b, nil
}

func (b *base) inForce() *strategy.Rules {
	if b.running != nil {
		return b.running
	}
	return b.Rules
}

// baseFor returns a base whose running rules, if it has any, the request must adopt.
func (d *Desk) baseFor(ctx context.Context, r Request) (*base, error) {
	for deadline := time.Now().Add(catchUp); ; {
		b, err := d.baseOf(ctx, r.App)
		if err != nil {
			return nil, err
		}
		if !b.mustAdopt(r) {
			return &base{Document: b.Document}, nil
		}
		if !b.behind || time.Now().After(deadline) || !retry.Sleep(ctx, catchUpPause) {
			return b, nil
		}
	}
}

// mustAdopt is false for what goes on top of a local file, which then still reloads.
func (b *base) mustAdopt(r Request) bool {
	switch {
	case b.running == nil:
		return false
	case b.lost:
		return true
	case r.Op == "override":
		return b.running.Methods[r.Name].Policy != b.Rules.Methods[r.Name].Policy
	}
	return r.Op != "force" && r.Op != "lift"
}

// doubts says why the running rules may not be the whole story.
func (b *base) doubts() (out []string) {
	if b.sets > 1 {
		out = append(out, fmt.Sprintf("The instances of %s run %d different sets of rules. All would get the most common one, with this change.", b.App, b.sets))
	}
	if b.behind {
		out = append(out, fmt.Sprintf("No instance of %s has taken up version %d. The rules that they ran before it would be stored, with this change.", b.App, b.Version))
	}
	return out
}

// adopt stores the running rules as a version of their own, so that the first edit can be rolled back.
func (b *base) adopt(ctx context.Context, store registry.Store, author string) error {
	if b.running == nil {
		return nil
	}
	body, err := b.running.Marshal()
	if err == nil {
		_, err = store.Put(ctx, Key(b.App), registry.Document{Version: b.Version, Author: author, Note: "the rules that were in force", Body: body})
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

// preset is a store as it will be once rules are adopted, for dry runs.
type preset struct {
	registry.Store
	rules *strategy.Rules
}

func (p preset) Get(context.Context, string) (registry.Document, error) {
	body, err := p.rules.Marshal()
	return registry.Document{Version: 1, Body: body}, err
}
