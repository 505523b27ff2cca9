package main

import (
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seawall/seawall/console"
	"github.com/seawall/seawall/examples/greeter"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/httpguard"
	"github.com/seawall/seawall/live"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
)

//go:embed web.yaml
var webRules []byte

// exhibit runs two Apps that call the providers, and the console that shows them all, until ctx ends.
func exhibit(ctx context.Context, providers *fleet) error {
	reg := providers.registry
	slog.SetLogLoggerLevel(slog.LevelError) // the console lists the events
	if _, err := reg.Put(ctx, registry.AppKey("web"), registry.Document{Author: "demo", Note: "limit each name", Body: webRules}); err != nil {
		return err
	}
	page, err := console.New(console.Config{Registry: reg})
	if err != nil {
		return err
	}
	defer page.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	site := "http://" + listener.Addr().String()

	fmt.Printf("Console:   %s\n", page.URL())
	fmt.Printf("Web app:   %s/hello?name=you\n", site)
	fmt.Printf("Registry:  %s\n\n", reg)
	fmt.Printf("Something breaks every %v. Ctrl-C ends the demo.\n", calm+outage)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return page.Serve(ctx) })
	group.Go(func() error { return disturb(ctx, providers) })
	group.Go(func() error {
		return consume(ctx, reg, "consumer", func(_ *guard.Guard, greet greeter.Greeter) {
			offer(ctx, 100, func() { _, _ = greet.Hello(ctx, "Ada") }) // the console shows how they went
		})
	})
	group.Go(func() error {
		return consume(ctx, reg, "web", func(g *guard.Guard, greet greeter.Greeter) {
			server := &http.Server{Handler: httpguard.Handler(g, webApp(greet)), ReadHeaderTimeout: 10 * time.Second}
			defer server.Close()
			go func() { _ = server.Serve(listener) }() // until Close
			browser := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}
			offer(ctx, 200, func() { visit(ctx, browser, site) })
		})
	})
	return group.Wait()
}

// consume runs work as an App that calls the Greeter, follows its rules and reports to the console.
func consume(ctx context.Context, reg registry.Registry, app string, work func(*guard.Guard, greeter.Greeter)) error {
	g, err := guard.New(guard.Config{App: app})
	if err != nil {
		return err
	}
	defer g.Close()
	client, err := rpc.NewClient(rpc.ClientConfig{Registry: reg, Guard: g})
	if err != nil {
		return err
	}
	defer client.Close()
	greet, err := greeter.NewGreeterClient(client)
	if err != nil {
		return err
	}
	agent, err := live.Start(ctx, live.Config{Registry: reg, Guard: g, Clients: []*rpc.Client{client}})
	if err != nil {
		return err
	}
	defer agent.Close()
	work(g, greet)
	return nil
}
