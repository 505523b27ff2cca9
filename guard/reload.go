package guard

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/seawall/seawall/internal/clock"
	"github.com/seawall/seawall/strategy"
)

// SetRules replaces all rules at once, or none if it returns an error. Nil is no rules. An unchanged
// rule keeps its state, and a concurrency limit keeps its count even if the limit changes.
// While an [Guard.Override] is in force the rules are checked and kept for later.
func (g *Guard) SetRules(rules *strategy.Rules) error {
	return g.change(cloneRules(rules), &g.local)
}

// Override puts an operator's rules in the place of those of SetRules, until it is called with nil.
func (g *Guard) Override(rules *strategy.Rules) error {
	if rules != nil {
		rules = cloneRules(rules)
	}
	return g.change(rules, &g.override)
}

// Rules returns a copy of the rules in force. It is never nil.
func (g *Guard) Rules() *strategy.Rules { return cloneRules(g.rules.Load().source) }

// OnRules calls f after each change of the rules in force, on the goroutine that made it, until stop.
func (g *Guard) OnRules(f func()) (stop func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.listeners = append(g.listeners, &f)
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.listeners = slices.DeleteFunc(g.listeners, func(l *func()) bool { return l == &f })
	}
}

func (g *Guard) change(rules *strategy.Rules, layer **strategy.Rules) error {
	listeners, detail, err := g.swap(rules, layer)
	if detail != "" {
		g.Note(Event{Kind: "rules", Detail: detail})
	}
	for _, f := range listeners {
		(*f)()
	}
	return err
}

// swap stores rules in a layer. If that changes the rules in force it returns whom to tell, and what.
func (g *Guard) swap(rules *strategy.Rules, layer **strategy.Rules) (listeners []*func(), detail string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	old, next := g.rules.Load(), rules
	if next == nil {
		next = g.local
	}
	set, err := g.compile(next, old)
	if err != nil {
		return nil, "", err
	}
	*layer = rules
	if g.override != nil && layer == &g.local || reflect.DeepEqual(next, old.source) {
		return nil, "", nil
	}
	g.install(set)
	detail = fmt.Sprintf("%d local rules in force", len(next.Rules))
	if g.override != nil {
		detail = fmt.Sprintf("%d overriding rules in force", len(next.Rules))
	}
	return slices.Clone(g.listeners), detail, nil
}

func (g *Guard) install(set *ruleSet) {
	g.rules.Store(set)
	now := clock.Now()
	// An idle resource must not keep the state of removed rules alive.
	for r := range g.resources.all() {
		r.dropPlan(now)
	}
	if set.clustered {
		g.link.Census(now) // connects before the first call needs it
	}
}

// cloneRules copies deeply enough that editing a rule or a list of the original changes nothing here.
func cloneRules(rules *strategy.Rules) *strategy.Rules {
	if rules == nil {
		return &strategy.Rules{Version: strategy.Version}
	}
	c := *rules
	c.Rules, c.Replies, c.Methods = slices.Clone(c.Rules), maps.Clone(c.Replies), maps.Clone(c.Methods)
	for i := range c.Rules {
		r := &c.Rules[i]
		r.Except, r.Allow, r.Deny = maps.Clone(r.Except), slices.Clone(r.Allow), slices.Clone(r.Deny)
	}
	return &c
}
