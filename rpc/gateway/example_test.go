package gateway_test

import (
	"context"
	"log"
	"net"

	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/gateway"
)

func Example() {
	run := func(ctx context.Context, reg registry.Registry) error {
		client, err := rpc.NewClient(rpc.ClientConfig{Name: "gateway", Registry: reg})
		if err != nil {
			return err
		}
		defer client.Close()
		g, err := gateway.New(gateway.Config{Client: client, Services: []string{"shop.Users"}, Headers: []string{"Authorization"}})
		if err != nil {
			return err
		}
		defer g.Close()
		listener, err := net.Listen("tcp", "127.0.0.1:8080")
		if err != nil {
			return err
		}
		return g.Serve(ctx, listener)
	}
	if err := run(context.Background(), registry.Static("127.0.0.1:7001")); err != nil {
		log.Print(err)
	}
}
