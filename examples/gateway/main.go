// Command gateway serves an RPC service over HTTP and JSON, and calls it as curl would.
// With -keep it goes on serving until it is interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"iter"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"

	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/gateway"
	"github.com/seawall/seawall/status"
)

// User is a result.
type User struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// Users is the contract. Only the provider uses it: the gateway learns it at run time.
type Users struct {
	_    rpc.Service                                        `rpc:"name=shop.Users timeout=5s"`
	Get  func(ctx context.Context, id int64) (*User, error) `rpc:"readonly injection='return {ID=args[1], Name=[[guest]]}'"`
	List func(ctx context.Context) iter.Seq2[User, error]   `rpc:"readonly"`
}

var errNoUser = status.Define("shop.NoUser", status.NotFound, "no such user")

type users struct{}

func (users) Get(_ context.Context, id int64) (*User, error) {
	switch id {
	case 42:
		return &User{id, "Ada"}, nil
	case 13:
		return nil, errors.New("the database is down")
	}
	return nil, errNoUser
}

func (users) List(context.Context) iter.Seq2[User, error] {
	return func(yield func(User, error) bool) {
		_ = yield(User{42, "Ada"}, nil) && yield(User{9007199254740993, "Grace"}, nil)
	}
}

func main() {
	keep := flag.Bool("keep", false, "go on serving until interrupted")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, *keep)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, keep bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	srv, err := rpc.NewServer(rpc.ServerConfig{})
	if err != nil {
		return err
	}
	defer srv.Close()
	if err := rpc.Register[Users](srv, users{}); err != nil {
		return err
	}
	go func() { _ = srv.Serve(ctx) }()

	client, err := rpc.NewClient(rpc.ClientConfig{Name: "gateway", Registry: registry.Static(srv.Addr().String())})
	if err != nil {
		return err
	}
	defer client.Close()
	g, err := gateway.New(gateway.Config{Client: client, Services: []string{"shop.Users"}})
	if err != nil {
		return err
	}
	defer g.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	served := make(chan error, 1)
	go func() { served <- g.Serve(ctx, listener) }()

	base := "http://" + listener.Addr().String()
	for _, call := range [][2]string{{"Get", "[42]"}, {"Get", "[7]"}, {"Get", "[13]"}, {"List", "[]"}} {
		if err := curl(out, base+"/shop.Users/"+call[0], call[1]); err != nil {
			return err
		}
	}
	if keep {
		fmt.Fprintf(out, "Serving until interrupted. %s/openapi.json describes the service.\n", base)
	} else {
		cancel()
	}
	return <-served
}

func curl(out io.Writer, url, body string) error {
	fmt.Fprintf(out, "$ curl -d '%s' %s\n", body, url)
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	fmt.Fprintln(out, response.Status)
	if degraded := response.Header.Get(gateway.DegradedHeader); degraded != "" {
		fmt.Fprintf(out, "%s: %s\n", gateway.DegradedHeader, degraded)
	}
	_, err = io.Copy(out, response.Body)
	return err
}
