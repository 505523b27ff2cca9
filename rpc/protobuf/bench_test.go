package protobuf_test

import (
	"reflect"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/seawall/seawall/internal/codec"
	"github.com/seawall/seawall/rpc/protobuf/internal/testpb"
)

func BenchmarkRoundTrip(b *testing.B) {
	c := must(codec.Compile(reflect.TypeFor[*testpb.Order](), with()...))
	for name, in := range map[string]*testpb.Order{"small": {Id: 1, Payment: &testpb.Order_Card{Card: "visa"}}, "large": order()} {
		var buf []byte
		var out *testpb.Order
		for way, trip := range map[string]func() error{
			"extension": func() error {
				buf = must(c.Append(buf[:0], reflect.ValueOf(&in).Elem()))
				return c.Decode(buf, reflect.ValueOf(&out).Elem())
			},
			"bare": func() error {
				buf, out = must(proto.MarshalOptions{}.MarshalAppend(buf[:0], in)), new(testpb.Order)
				return proto.Unmarshal(buf, out)
			},
		} {
			b.Run(name+"/"+way, func(b *testing.B) {
				for b.Loop() {
					if err := trip(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
