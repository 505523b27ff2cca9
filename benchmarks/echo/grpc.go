package main

import (
	"context"
	"crypto/tls"
	"net"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/seawall/seawall/benchmarks/internal/closedloop"
	"github.com/seawall/seawall/benchmarks/internal/echopb"
)

// tuning is gRPC's set-up. Run both to see what the tuning is worth: -frameworks 'grpc*'.
type tuning int

const (
	tuned tuning = iota
	untuned
)

const (
	grpcWindow     = 16 * mib // fixed, which also stops the pings that would estimate it
	grpcBuffer     = 256 * kib
	grpcMaxMessage = 16 * mib // Seawall's default
)

func grpcCredentials(security *tls.Config) credentials.TransportCredentials {
	if security == nil {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(security)
}

func (t tuning) serve(w Workload, listener net.Listener, security *tls.Config) error {
	options := []grpc.ServerOption{grpc.Creds(grpcCredentials(security)), grpc.MaxRecvMsgSize(grpcMaxMessage)}
	if t == tuned {
		// With a worker for each caller, no call pays for growing a new goroutine's stack.
		options = append(options, grpc.NumStreamWorkers(uint32(w.Callers+1)),
			grpc.StaticStreamWindowSize(grpcWindow), grpc.StaticConnWindowSize(grpcWindow),
			grpc.ReadBufferSize(grpcBuffer), grpc.WriteBufferSize(grpcBuffer))
	}
	server := grpc.NewServer(options...)
	echopb.RegisterEchoServer(server, &grpcService{Workload: w})
	return server.Serve(listener)
}

type grpcService struct {
	echopb.UnimplementedEchoServer
	Workload
}

func (s *grpcService) Say(ctx context.Context, m *echopb.Message) (*echopb.Message, error) {
	if s.Metadata && !slices.Contains(metadata.ValueFromIncomingContext(ctx, metadataKey), metadataValue) {
		return nil, errNoMetadata
	}
	time.Sleep(s.Block)
	return m, nil
}

func (*grpcService) Nest(_ context.Context, o *echopb.Order) (*echopb.Order, error) { return o, nil }

func (*grpcService) Feed(m *echopb.Message, stream echopb.Echo_FeedServer) error {
	for {
		if err := stream.Send(m); err != nil {
			return err
		}
	}
}

type grpcConnection struct {
	echo     echopb.EchoClient
	metadata bool
}

func (t tuning) dial(w Workload, addr string, security *tls.Config) (connection, error) {
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(grpcCredentials(security)), grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(grpcMaxMessage)),
	}
	if t == tuned {
		options = append(options, grpc.WithStaticStreamWindowSize(grpcWindow), grpc.WithStaticConnWindowSize(grpcWindow),
			grpc.WithReadBufferSize(grpcBuffer), grpc.WithWriteBufferSize(grpcBuffer))
	}
	conn, err := grpc.NewClient("passthrough:///"+addr, options...)
	return grpcConnection{echopb.NewEchoClient(conn), w.Metadata}, err
}

func (c grpcConnection) say(caller int, text string) closedloop.Caller {
	return alternate(caller, protoMessage(text), func(m *echopb.Message) (*echopb.Message, error) {
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
		defer cancel()
		if c.metadata {
			ctx = metadata.AppendToOutgoingContext(ctx, metadataKey, metadataValue)
		}
		return c.echo.Say(ctx, m)
	}, sameProtoMessage)
}

func (c grpcConnection) nest(caller int) closedloop.Caller {
	return alternate(caller, protoOrder, func(o *echopb.Order) (*echopb.Order, error) {
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
		defer cancel()
		return c.echo.Nest(ctx, o)
	}, sameProtoOrder)
}

func (c grpcConnection) feed(caller int, text string) closedloop.Caller {
	request := protoMessage(text)(caller)
	return func(more func() bool) error {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		stream, err := c.echo.Feed(ctx, request)
		if err != nil {
			return err
		}
		for {
			item, err := stream.Recv()
			if err == nil && !sameProtoMessage(request, item) {
				err = errWrongReply
			}
			if err != nil || !more() {
				return err
			}
		}
	}
}
