package protobuf_test

import (
	"context"
	"fmt"
	"log"

	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/protobuf"
)

func ExampleExtension() {
	type Clock struct {
		_   rpc.Service `rpc:"name=shop.Clock"`
		Now func(context.Context, *emptypb.Empty) (*timestamppb.Timestamp, error)
	}
	client, err := rpc.NewClient(rpc.ClientConfig{Extensions: []rpc.Extension{protobuf.Extension{}}})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	_, err = rpc.Bind[Clock](client)
	fmt.Println(err)
	// Output: <nil>
}
