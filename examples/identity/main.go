// Command identity shows mutual TLS: a certificate names the caller, an allow list goes by that name
// and not by the declared one, and new files apply without a restart.
package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/tlsfiles"
	"github.com/seawall/seawall/status"
	"github.com/seawall/seawall/strategy"
)

const ruleFile = `
version: 1
rules:
  - {resource: shop.Till/Refund, allow: ["spiffe://shop/backoffice"]}
`

// Till is the contract.
type Till struct {
	_      rpc.Service `rpc:"name=shop.Till timeout=5s"`
	Who    func(ctx context.Context) (string, error)
	Refund func(ctx context.Context) error
}

type till struct{}

func (till) Refund(context.Context) error { return nil }

func (till) Who(ctx context.Context) (string, error) {
	caller := rpc.CallerOf(ctx)
	return fmt.Sprintf("%s (verified: %v)", caller.Name, caller.Verified), nil
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "seawall-identity")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ca, err := newAuthority(dir)
	if err != nil {
		return err
	}
	srv, err := newProvider(ca)
	if err != nil {
		return err
	}
	defer srv.Close()
	if err := rpc.Register[Till](srv, till{}); err != nil {
		return err
	}
	go func() { _ = srv.Serve(ctx) }()

	files, err := ca.issue("consumer", "web")
	if err != nil {
		return err
	}
	secure, err := tlsfiles.Client(files, "spiffe://shop/till")
	if err != nil {
		return err
	}
	if err := visit(ctx, out, srv.Addr().String(), secure); err != nil {
		return err
	}
	if _, err := ca.issue("consumer", "backoffice"); err != nil {
		return err
	}
	fmt.Fprintln(out, "the consumer's files are replaced")
	return visit(ctx, out, srv.Addr().String(), secure)
}

func newProvider(ca *authority) (*rpc.Server, error) {
	files, err := ca.issue("provider", "till")
	if err != nil {
		return nil, err
	}
	secure, err := tlsfiles.Server(files)
	if err != nil {
		return nil, err
	}
	rules, err := strategy.ParseRules([]byte(ruleFile))
	if err != nil {
		return nil, err
	}
	g, err := guard.New(guard.Config{Rules: rules})
	if err != nil {
		return nil, err
	}
	return rpc.NewServer(rpc.ServerConfig{TLS: secure, Guard: g})
}

// visit opens a connection, always declaring the name that may refund.
func visit(ctx context.Context, out io.Writer, addr string, secure *tls.Config) error {
	client, err := rpc.NewClient(rpc.ClientConfig{Name: "spiffe://shop/backoffice", TLS: secure, Registry: registry.Static(addr)})
	if err != nil {
		return err
	}
	defer client.Close()
	stub, err := rpc.Bind[Till](client)
	if err != nil {
		return err
	}
	who, err := stub.Who(ctx)
	if err != nil {
		return err
	}
	if err = stub.Refund(ctx); err != nil && !errors.Is(err, status.ErrDenied) {
		return err
	}
	fmt.Fprintf(out, "%s asks for a refund: %v\n", who, status.CodeOf(err))
	return nil
}
