package injection_test

import (
	"context"
	"fmt"

	"github.com/seawall/seawall/injection"
	"github.com/seawall/seawall/status"
)

func ExampleCheck() {
	fmt.Println(injection.Check(`return {ID=args[1], Name=err.code}`))
	fmt.Println(injection.Check(`count = 1`))
	// Output:
	// <nil>
	// script:1: cannot set the global "count": declare it with `local`
}

// A program passes the namespace to its client, as rpc.WithNamespace("prices", prices).
func ExampleNamespace() {
	prices := injection.Namespace{
		Source: `return {with_tax = function(cents) return math.floor(cents * 1.2) end}`,
		Funcs: map[string]injection.Func{
			"list": func(_ context.Context, args ...any) (any, error) {
				if len(args) == 1 && args[0] == "tea" {
					return 250, nil
				}
				return nil, status.Errorf(status.NotFound, "no list price for %v", args)
			},
		},
	}
	script, err := injection.Compile(`assert(prices.with_tax(prices.list("tea")) == 300); prices.list("rum")`,
		injection.Signature{}, map[string]injection.Namespace{"prices": prices})
	if err == nil {
		_, err = script.Run(context.Background(), injection.Call{})
	}
	fmt.Println(status.CodeOf(err), err)
	// Output: NotFound injection: prices.list: no list price for [rum]
}
