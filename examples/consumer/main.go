// Command consumer calls the Greeter contract twice a second. Start and stop examples/provider
// while it runs, and see who answers.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/seawall/seawall/examples/greeter"
	"github.com/seawall/seawall/registry/location"
	"github.com/seawall/seawall/rpc"
)

func main() {
	where := flag.String("registry", "", "consul://host:port or dir:PATH (default: $SEAWALL_REGISTRY, else a folder of your own)")
	name := flag.String("name", "Ada", "whom to greet")
	flag.Parse()
	if err := run(*where, *name); err != nil {
		log.Fatal(err)
	}
}

func run(where, name string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	reg, err := location.Open(where)
	if err != nil {
		return err
	}
	client, err := rpc.NewClient(rpc.ClientConfig{Name: "consumer", Registry: reg})
	if err != nil {
		return err
	}
	defer client.Close()
	greet, err := greeter.NewGreeterClient(client) // no provider needs to be up yet
	if err != nil {
		return err
	}

	for range time.Tick(500 * time.Millisecond) {
		callCtx, info := rpc.Observe(ctx) // optional: it tells a fallback from a real answer
		greeting, err := greet.Hello(callCtx, name)
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		case info.Degraded():
			fmt.Printf("%q from the fallback, because %v\n", greeting.Text, info.Cause())
		default:
			fmt.Printf("%q from %s\n", greeting.Text, greeting.From)
		}
	}
	return nil
}
