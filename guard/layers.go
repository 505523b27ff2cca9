package guard

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seawall/seawall/strategy"
)

// layers are the two sources of a guard's rules. Neither is changed once it is here.
type layers struct {
	local    *strategy.Rules // never nil, nor are its Rules
	override *strategy.Rules // nil for none
}

func (l layers) hidesLocal() bool { return l.override != nil && l.override.Rules != nil }

// inForce returns the rules that the layers come to, and when to ask again, or zero for never.
func (l layers) inForce(now time.Time) (rules *strategy.Rules, lapse time.Time) {
	switch {
	case l.override == nil:
		return l.local, lapse
	case l.hidesLocal():
		return l.override, lapse
	}
	merged := *l.local
	merged.Replies, merged.Methods = overlay(merged.Replies, l.override.Replies), overlay(merged.Methods, l.override.Methods)
	for method, upper := range l.override.Methods {
		switch lower, both := l.local.Methods[method]; {
		case !both, !lower.InForce(now):
		case !upper.InForce(now):
			merged.Methods[method] = lower
		default:
			until := sooner(lower.Until, upper.Until)
			merged.Methods[method] = strategy.Override{Policy: lower.Policy.With(upper.Policy), Until: until}
			lapse = sooner(lapse, until)
		}
	}
	return &merged, lapse
}

func overlay[V any](lower, upper map[string]V) map[string]V {
	if len(upper) == 0 {
		return lower
	}
	merged := make(map[string]V, len(lower)+len(upper))
	maps.Copy(merged, lower)
	maps.Copy(merged, upper)
	return merged
}

// sooner takes the zero time for never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// describe says what is now in force, or "" if there was and is nothing to speak of.
func (l layers) describe(rules, before *strategy.Rules) string {
	if len(rules.Rules)+len(rules.Methods)+len(before.Rules)+len(before.Methods) == 0 {
		return ""
	}
	text := counted(len(rules.Rules), "local rule")
	if l.hidesLocal() {
		text = counted(len(rules.Rules), "overriding rule")
	}
	if len(rules.Methods) > 0 {
		text += " and " + counted(len(rules.Methods), "method override")
	}
	return text + " in force"
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// localRules returns a copy that states its rules: with nothing beneath it, silence means none.
func localRules(rules *strategy.Rules) *strategy.Rules {
	if rules == nil {
		rules = &strategy.Rules{Version: strategy.Version}
	}
	if rules = cloneRules(rules); rules.Rules == nil {
		rules.Rules = []strategy.Rule{}
	}
	return rules
}

// cloneRules copies deeply enough that editing a rule or a list of the original changes nothing here.
func cloneRules(rules *strategy.Rules) *strategy.Rules {
	c := *rules
	c.Rules, c.Replies, c.Methods = slices.Clone(c.Rules), maps.Clone(c.Replies), maps.Clone(c.Methods)
	for i := range c.Rules {
		r := &c.Rules[i]
		r.Except, r.Allow, r.Deny = maps.Clone(r.Except), slices.Clone(r.Allow), slices.Clone(r.Deny)
	}
	return &c
}
