// Command bothstacks serves one implementation, with its existing protobuf messages, over both gRPC
// and Seawall, and calls it over each.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/grpcbridge"
	"github.com/seawall/seawall/rpc/grpcbridge/examples/bothstacks/shoppb"
	"github.com/seawall/seawall/rpc/protobuf"
	"github.com/seawall/seawall/status"
)

// Users is the Seawall contract. Its method has the signature that gRPC generated for the server.
type Users struct {
	_   rpc.Service                                                     `rpc:"name=shop.Users timeout=5s"`
	Get func(context.Context, *shoppb.GetRequest) (*shoppb.User, error) `rpc:"readonly"`
}

var errNoUser = status.Define("shop.NoUser", status.NotFound, "no such user")

type users struct {
	shoppb.UnimplementedUsersServer
}

func (users) Get(ctx context.Context, r *shoppb.GetRequest) (*shoppb.User, error) {
	if r.GetId() != 42 {
		return nil, status.WithDetail(errNoUser, &errdetails.ResourceInfo{ResourceName: r.GetEmail()})
	}
	return &shoppb.User{Id: 42, Greeting: "hello in " + rpc.Metadata(ctx, "language")}, nil
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	return errors.Join(overGRPC(ctx, out, users{}), overSeawall(ctx, out, users{}))
}

func overGRPC(ctx context.Context, out io.Writer, impl users) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	srv := grpc.NewServer(grpcbridge.ServerOptions()...)
	defer srv.Stop()
	shoppb.RegisterUsersServer(srv, impl)
	go func() { _ = srv.Serve(listener) }()

	conn, err := grpc.NewClient(listener.Addr().String(), append(grpcbridge.DialOptions(), grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	if err != nil {
		return err
	}
	defer conn.Close()
	stub := shoppb.NewUsersClient(conn)
	return use(ctx, out, "gRPC", &Users{Get: func(ctx context.Context, r *shoppb.GetRequest) (*shoppb.User, error) { return stub.Get(ctx, r) }})
}

func overSeawall(ctx context.Context, out io.Writer, impl users) error {
	extensions := []rpc.Extension{protobuf.Extension{}}
	srv, err := rpc.NewServer(rpc.ServerConfig{Extensions: extensions})
	if err != nil {
		return err
	}
	defer srv.Close()
	if err := rpc.Register[Users](srv, impl); err != nil {
		return err
	}
	go func() { _ = srv.Serve(ctx) }()

	client, err := rpc.NewClient(rpc.ClientConfig{Extensions: extensions, Registry: registry.Static(srv.Addr().String())})
	if err != nil {
		return err
	}
	defer client.Close()
	stub, err := rpc.Bind[Users](client)
	if err != nil {
		return err
	}
	return use(ctx, out, "Seawall", stub)
}

// use is the calling code, which is the same on both stacks.
func use(ctx context.Context, out io.Writer, stack string, stub *Users) error {
	ctx = rpc.WithMetadata(ctx, "language", "Welsh")
	user, err := stub.Get(ctx, &shoppb.GetRequest{Key: &shoppb.GetRequest_Id{Id: 42}})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s: user %d says %s\n", stack, user.GetId(), user.GetGreeting())

	_, err = stub.Get(ctx, &shoppb.GetRequest{Key: &shoppb.GetRequest_Email{Email: "nobody@example.org"}})
	if !errors.Is(err, errNoUser) {
		return fmt.Errorf("expected errNoUser: %w", err)
	}
	detail, _ := status.Detail[*errdetails.ResourceInfo](err)
	fmt.Fprintf(out, "%s: %v (%v, %s)\n", stack, err, status.CodeOf(err), detail.GetResourceName())
	return nil
}
