// Package greeter is the contract that the provider, consumer and demo examples share.
package greeter

import (
	"context"

	"github.com/seawall/seawall/status"
)

//go:generate go tool seawall gen

// Greeter greets people.
//
//rpc:service name=demo.Greeter timeout=500ms
type Greeter interface {
	// Hello changes nothing, so a failed call is tried again on another provider.
	// If none answers, the Lua script does.
	//
	//rpc:method readonly failover=3 breaker-window=2s breaker-sleep=1s
	//rpc:method injection='return {Text = "Hi, " .. args[1], From = "Lua"}'
	Hello(ctx context.Context, name string) (Greeting, error)
}

// Greeting is an answer, and who gave it.
type Greeting struct {
	Text string
	From string
}

// ErrNoName blames the request, so it reaches the caller as it is: no retry, and no fallback.
var ErrNoName = status.Define("demo.NoName", status.InvalidArgument, "a name is required")
