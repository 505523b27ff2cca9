// Package adaptertest holds what the tests of the guard's adapters share.
package adaptertest

import (
	"log/slog"
	"testing"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/strategy"
)

// Rules parses a rule file from the items of its list of rules on.
func Rules(t testing.TB, text string) *strategy.Rules {
	t.Helper()
	rules, err := strategy.ParseRules([]byte("version: 1\nrules:\n" + text))
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

// Guard returns a silent guard with the given [Rules].
func Guard(t testing.TB, text string) *guard.Guard {
	t.Helper()
	g, err := guard.New(guard.Config{Rules: Rules(t, text), Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { g.Close() })
	return g
}

// Tally is a resource's counts.
type Tally struct{ Passed, Failed, Refused, InFlight int64 }

// Tallies returns the counts of each resource that g knows.
func Tallies(g *guard.Guard) map[string]Tally {
	tallies := map[string]Tally{}
	for _, r := range g.Snapshot(0).Resources {
		tally := tallies[r.Resource]
		tally.Passed += r.Total.Passed
		tally.Failed += r.Total.Failed
		tally.InFlight += r.InFlight
		for _, n := range r.Total.Refused {
			tally.Refused += n
		}
		tallies[r.Resource] = tally
	}
	return tallies
}

// Expect checks one resource's counts.
func Expect(t testing.TB, g *guard.Guard, resource string, want Tally) {
	t.Helper()
	if all := Tallies(g); all[resource] != want {
		t.Errorf("%s: want %+v; the guard has %+v", resource, want, all)
	}
}
