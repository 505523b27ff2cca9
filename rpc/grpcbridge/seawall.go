package grpcbridge

import (
	"context"

	"google.golang.org/grpc/metadata"

	"github.com/seawall/seawall/rpc"
)

// ServerInterceptor lets handlers written for gRPC run on a Seawall server: metadata.FromIncomingContext
// finds the call's metadata, and their errors keep their codes and details. It goes last in Interceptors.
func ServerInterceptor(ctx context.Context, _ rpc.Call, next func(context.Context) error) error {
	return FromGRPC(next(metadata.NewIncomingContext(ctx, MetadataToGRPC(nil, rpc.IncomingMetadata(ctx)))))
}

// ClientInterceptor lets callers written for gRPC use a Seawall client: gRPC's outgoing metadata is
// sent, and gRPC's package status reads the errors. It goes in Interceptors, where what it adds is part
// of the cache key.
func ClientInterceptor(ctx context.Context, _ rpc.Call, next func(context.Context) error) error {
	md, _ := metadata.FromOutgoingContext(ctx)
	for key := range rpc.OutgoingMetadata(ctx) {
		delete(md, key) // Seawall's value wins, as in DialOptions
	}
	ctx, err := MetadataFromGRPC(ctx, md, rpc.WithMetadata)
	if err == nil {
		err = next(ctx)
	}
	return ToGRPC(err)
}
