package grpcbridge_test

import (
	"errors"
	"fmt"

	grpcstatus "google.golang.org/grpc/status"

	"github.com/seawall/seawall/rpc/grpcbridge"
)

func ExampleToGRPC() {
	sent := grpcstatus.Convert(grpcbridge.ToGRPC(errNoUser))
	received := grpcbridge.FromGRPC(sent.Err())
	fmt.Println(sent.Code(), errors.Is(received, errNoUser))
	// Output: NotFound true
}
