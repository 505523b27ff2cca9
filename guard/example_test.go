package guard_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/status"
	"github.com/seawall/seawall/strategy"
)

func Example() {
	rules, err := strategy.ParseRules([]byte(`
version: 1
rules:
  - {resource: export, rate: 2/m, per: "value:tenant"}
`))
	if err != nil {
		log.Fatal(err)
	}
	g, err := guard.New(guard.Config{App: "web", Rules: rules})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()

	ctx := guard.WithValue(context.Background(), "tenant", "acme")
	for range 3 {
		err := g.Do(ctx, "export", func(ctx context.Context) error { return nil })
		fmt.Println(errors.Is(err, status.ErrLimited))
	}
	// Output:
	// false
	// false
	// true
}

// An adapter enters, runs under the resource's policy, and finishes when the work is really over.
func ExampleGuard_Enter() {
	g, _ := guard.New(guard.Config{})
	ctx := context.Background()

	entry, err := g.Enter(ctx, guard.Request{Resource: "SELECT 1", Kind: guard.SQL})
	if err != nil {
		log.Fatal(err) // a *guard.Refusal
	}
	err = entry.Run(entry.Context(ctx), false, func(ctx context.Context) error { return nil })
	entry.Finish(err)

	for _, r := range g.Snapshot(0).Resources {
		fmt.Println(r.Kind, r.Resource, r.Total.Passed)
	}
	// Output: sql SELECT 1 1
}
