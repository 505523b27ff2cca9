package live_test

import (
	"context"
	"log"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/live"
	"github.com/seawall/seawall/registry/location"
	"github.com/seawall/seawall/rpc"
)

func ExampleStart() {
	ctx := context.Background()
	reg, err := location.Open("") // SEAWALL_REGISTRY, or a folder of the user's own
	if err != nil {
		log.Fatal(err)
	}
	g, err := guard.New(guard.Config{App: "web"})
	if err != nil {
		log.Fatal(err)
	}
	client, err := rpc.NewClient(rpc.ClientConfig{Name: "web", Registry: reg, Guard: g})
	if err != nil {
		log.Fatal(err)
	}
	agent, err := live.Start(ctx, live.Config{
		Registry: reg,
		Guard:    g,
		Clients:  []*rpc.Client{client}, // none, in a plain HTTP program
		Tags:     map[string]string{"version": "1.8"},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer agent.Close()
}
