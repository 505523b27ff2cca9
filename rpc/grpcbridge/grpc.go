package grpcbridge

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/seawall/seawall/rpc"
)

// ServerOptions let handlers written for Seawall run on a gRPC server: rpc.Metadata finds the call's
// metadata, and their errors keep their codes, names and details.
func ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
			if ctx, err = incoming(ctx); err == nil {
				reply, err = handle(ctx, request)
			}
			return reply, ToGRPC(err)
		}),
		grpc.ChainStreamInterceptor(func(impl any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			ctx, err := incoming(stream.Context())
			if err == nil {
				err = handle(impl, serverStream{stream, ctx})
			}
			return ToGRPC(err)
		}),
	}
}

func incoming(ctx context.Context) (context.Context, error) {
	md, _ := metadata.FromIncomingContext(ctx)
	return MetadataFromGRPC(ctx, md, rpc.WithIncomingMetadata)
}

type serverStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s serverStream) Context() context.Context { return s.ctx }

// DialOptions let callers written for Seawall use a gRPC connection: what rpc.WithMetadata added is
// sent, and errors.Is and package status read the errors.
func DialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithChainUnaryInterceptor(func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
			return FromGRPC(invoke(outgoing(ctx), method, request, reply, conn, opts...))
		}),
		grpc.WithChainStreamInterceptor(func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
			stream, err := open(outgoing(ctx), desc, conn, method, opts...)
			if err != nil {
				return nil, FromGRPC(err)
			}
			return clientStream{stream}, nil
		}),
	}
}

func outgoing(ctx context.Context) context.Context {
	md, _ := metadata.FromOutgoingContext(ctx)
	return metadata.NewOutgoingContext(ctx, MetadataToGRPC(md, rpc.OutgoingMetadata(ctx)))
}

type clientStream struct{ grpc.ClientStream }

func (s clientStream) SendMsg(m any) error { return FromGRPC(s.ClientStream.SendMsg(m)) }
func (s clientStream) RecvMsg(m any) error { return FromGRPC(s.ClientStream.RecvMsg(m)) }
