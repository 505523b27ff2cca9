// Command provider serves the Greeter contract. Run a few, each in its own terminal, and then
// examples/consumer.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/seawall/seawall/examples/greeter"
	"github.com/seawall/seawall/registry/location"
	"github.com/seawall/seawall/rpc"
)

type service struct{ addr string }

func (s service) Hello(_ context.Context, name string) (greeter.Greeting, error) {
	if name == "" {
		return greeter.Greeting{}, greeter.ErrNoName
	}
	return greeter.Greeting{Text: "Hello, " + name, From: s.addr}, nil
}

func main() {
	where := flag.String("registry", "", "consul://host:port or dir:PATH (default: $SEAWALL_REGISTRY, else a folder of your own)")
	addr := flag.String("addr", "", "where to listen (default: a free port on loopback)")
	flag.Parse()
	if err := run(*where, *addr); err != nil {
		log.Fatal(err)
	}
}

func run(where, addr string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	reg, err := location.Open(where)
	if err != nil {
		return err
	}
	srv, err := rpc.NewServer(rpc.ServerConfig{Name: "greeter", Addr: addr, Registry: reg})
	if err != nil {
		return err
	}
	defer srv.Close()
	if err := greeter.RegisterGreeter(srv, service{addr: srv.Addr().String()}); err != nil {
		return err
	}

	log.Printf("listening on %s, announcing to %s", srv.Addr(), reg)
	go func() {
		<-srv.Ready()
		log.Print("serving")
	}()
	return srv.Serve(ctx) // on Ctrl-C it leaves the registry and finishes its calls
}
