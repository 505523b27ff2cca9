package guard_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/strategy"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBoom = errors.New("boom")

func succeed(context.Context) error { return nil }
func fail(context.Context) error    { return errBoom }

// parse takes each rule as the inside of a YAML mapping.
func parse(t testing.TB, rules ...string) *strategy.Rules {
	t.Helper()
	var text strings.Builder
	text.WriteString("version: 1\nreplies: {busy: {status: 429, text: later}}\nrules: [")
	for _, rule := range rules {
		text.WriteString("{" + rule + "},\n ")
	}
	parsed, err := strategy.ParseRules([]byte(text.String() + "]"))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

type fixture struct {
	*guard.Guard
	t testing.TB
}

func newGuard(t testing.TB, rules ...string) fixture {
	t.Helper()
	return configured(t, guard.Config{}, rules...)
}

func configured(t testing.TB, cfg guard.Config, rules ...string) fixture {
	t.Helper()
	cfg.Rules = parse(t, rules...)
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	g, err := guard.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { g.Close() })
	return fixture{g, t}
}

func (g fixture) set(rules ...string) {
	g.t.Helper()
	if err := g.SetRules(parse(g.t, rules...)); err != nil {
		g.t.Fatal(err)
	}
}

// passes makes n calls and returns how many were admitted.
func (g fixture) passes(ctx context.Context, resource string, n int) int {
	return g.admits(ctx, guard.Request{Resource: resource}, n)
}

func (g fixture) admits(ctx context.Context, r guard.Request, n int) (passed int) {
	for range n {
		if e, err := g.Enter(ctx, r); err == nil {
			e.Finish(nil)
			passed++
		}
	}
	return passed
}

// hold tries to start n calls, and leaves those admitted in flight.
func (g fixture) hold(ctx context.Context, r guard.Request, n int) (held []guard.Entry) {
	for range n {
		if e, err := g.Enter(ctx, r); err == nil {
			held = append(held, e)
		}
	}
	return held
}

func finish(entries []guard.Entry) {
	for i := range entries {
		entries[i].Finish(nil)
	}
}

func (g fixture) stats(resource string) guard.ResourceStats {
	g.t.Helper()
	for _, r := range g.Snapshot(0).Resources {
		if r.Resource == resource {
			return r
		}
	}
	g.t.Fatalf("no statistics for %q", resource)
	return guard.ResourceStats{}
}

func bubble(t *testing.T, name string, f func(t *testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func between[T ~int | ~int64 | ~float64](t testing.TB, what string, got, low, high T) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s: got %v, want %v to %v", what, got, low, high)
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}
