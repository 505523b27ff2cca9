package protobuf_test

import (
	"context"
	"iter"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/protobuf"
	"github.com/seawall/seawall/rpc/protobuf/internal/testpb"
	"github.com/seawall/seawall/rpc/rpctest"
	"github.com/seawall/seawall/status"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func with() []rpc.Extension { return []rpc.Extension{protobuf.Extension{}} }

type echo[In, Out any] struct {
	_    rpc.Service                            `rpc:"name=test.Echo timeout=10s"`
	Echo func(context.Context, In) (Out, error) `rpc:"readonly"`
}

func same[T any](_ context.Context, v T) (T, error) { return v, nil }

func connect[Served, Bound any](t testing.TB, impl *Served, server, client []rpc.Extension, opts ...rpc.Option) *Bound {
	network := rpctest.New(t)
	network.Serve(1, rpc.ServerConfig{Extensions: server}, func(s *rpc.Server) error { return rpc.Register[Served](s, impl) })
	return must(rpc.Bind[Bound](network.Client(rpc.ClientConfig{Extensions: client}), opts...))
}

func echoed[T any](t *testing.T, v T) T {
	return must(connect[echo[T, T], echo[T, T]](t, &echo[T, T]{Echo: same[T]}, with(), with()).Echo(t.Context(), v))
}

func equal(t *testing.T, got, want proto.Message) {
	t.Helper()
	if !proto.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func order() *testpb.Order {
	o := &testpb.Order{
		Id: 1<<53 + 1, Payment: &testpb.Order_Card{Card: "visa"}, Items: map[string]int32{}, Gift: new(false),
		Placed: timestamppb.New(time.Unix(5, 6)), Extra: must(anypb.New(durationpb.New(time.Hour))),
		Notes: must(structpb.NewStruct(map[string]any{"a": []any{1, nil}})), Receipt: make([]byte, 70<<10),
	}
	for i := range 20 {
		o.Items[strconv.Itoa(i)] = int32(i)
	}
	return o
}

func TestMessagesArriveWhole(t *testing.T) {
	for _, want := range []*testpb.Order{order(), {Payment: &testpb.Order_Points{}}, {}, nil} {
		equal(t, echoed(t, want), want)
	}
	equal(t, echoed(t, &emptypb.Empty{}), &emptypb.Empty{})
	equal(t, echoed(t, wrapperspb.Int64(-1)), wrapperspb.Int64(-1))
}

func TestMessagesInsidePlainValues(t *testing.T) {
	type page struct {
		*testpb.Order
		Number int
		List   []*testpb.Order
		Times  map[string]*timestamppb.Timestamp
	}
	got := echoed(t, &page{order(), 7, []*testpb.Order{nil, order()}, map[string]*timestamppb.Timestamp{"a": {Seconds: 1}}})
	equal(t, got.Order, order())
	equal(t, got.List[1], order())
	equal(t, got.Times["a"], &timestamppb.Timestamp{Seconds: 1})
	if got.Number != 7 || got.List[0] != nil {
		t.Errorf("got the number %d and the first item %v", got.Number, got.List[0])
	}
}

func TestRenamedAndUnknownFieldsSurvive(t *testing.T) {
	type renamed = echo[*testpb.RenamedOrder, *testpb.RenamedOrder]
	impl := &renamed{Echo: func(_ context.Context, o *testpb.RenamedOrder) (*testpb.RenamedOrder, error) {
		o.Number, o.CardToken = o.GetNumber()+1, o.GetCardToken()+"!"
		return o, nil
	}}
	want := order()
	want.Id, want.Payment = want.GetId()+1, &testpb.Order_Card{Card: "visa!"}
	equal(t, must(connect[renamed, echo[*testpb.Order, *testpb.Order]](t, impl, with(), with()).Echo(t.Context(), order())), want)
}

func TestStreamsAndErrorDetails(t *testing.T) {
	type orders = iter.Seq2[*testpb.Order, error]
	type feed struct {
		_    rpc.Service `rpc:"name=test.Feed timeout=10s"`
		Echo func(context.Context, orders) orders
	}
	impl := &feed{Echo: func(_ context.Context, in orders) orders {
		return func(yield func(*testpb.Order, error) bool) {
			in(yield)
			yield(nil, status.WithDetail(status.Errorf(status.Aborted, "enough"), order()))
		}
	}}
	var got []*testpb.Order
	for item, err := range connect[feed, feed](t, impl, with(), with()).Echo(t.Context(), func(yield func(*testpb.Order, error) bool) {
		_ = yield(order(), nil) && yield(&testpb.Order{}, nil)
	}) {
		if err != nil {
			item, _ = status.Detail[*testpb.Order](err)
		}
		got = append(got, item)
	}
	for i, want := range []*testpb.Order{order(), {}, order()} {
		equal(t, got[i], want)
	}
}

func TestEqualMessagesShareACacheEntry(t *testing.T) {
	type contract = echo[*testpb.Order, *testpb.Order]
	stub := connect[contract, contract](t, &contract{Echo: same[*testpb.Order]}, with(), with(), rpc.WithPolicy("Echo", "cache=1h"))
	ctx, info := rpc.Observe(t.Context())
	for i := range 10 {
		got := must(stub.Echo(ctx, order()))
		if equal(t, got, order()); (info.Attempts() == 0) != (i > 0) {
			t.Fatalf("call %d made %d attempts", i, info.Attempts())
		}
		got.Receipt[0] = 1 // the caller's own copy
	}
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func bindError[T any](t *testing.T, extensions []rpc.Extension) error {
	_, err := rpc.Bind[echo[T, int]](rpctest.New(t).Client(rpc.ClientConfig{Extensions: extensions}))
	return err
}

func TestWhatCannotBeSentIsAnError(t *testing.T) {
	says(t, bindError[*testpb.Order](t, nil), "rpc/protobuf")
	says(t, bindError[struct{ At []*timestamppb.Timestamp }](t, nil), "rpc/protobuf")
	says(t, bindError[[]testpb.Order](t, with()), "pointer")
	says(t, bindError[*dynamicpb.Message](t, with()), "dynamicpb")
	says(t, bindError[proto.Message](t, with()), "interface")

	_, err := connect[echo[any, any], echo[any, any]](t, &echo[any, any]{Echo: same[any]}, with(), with()).Echo(t.Context(), order())
	says(t, err, "cannot know its type")
	type contract = echo[*testpb.RenamedOrder, *testpb.RenamedOrder]
	_, err = connect[contract, contract](t, &contract{Echo: same[*testpb.RenamedOrder]}, with(), with()).Echo(t.Context(), &testpb.RenamedOrder{CardToken: "\xff"})
	says(t, err, "UTF-8")
}

// misread sends a Sent where the other side expects a Read, as an argument and as a result.
func misread[Sent, Read any](t *testing.T, v Sent, sender, reader []rpc.Extension) {
	t.Helper()
	_, err := connect[echo[Read, int], echo[Sent, int]](t, &echo[Read, int]{Echo: func(context.Context, Read) (int, error) { return 0, nil }}, reader, sender).Echo(t.Context(), v)
	says(t, err, "not decode")
	_, err = connect[echo[int, Sent], echo[int, Read]](t, &echo[int, Sent]{Echo: func(context.Context, int) (Sent, error) { return v, nil }}, sender, reader).Echo(t.Context(), 0)
	says(t, err, "not decode")
}

func TestOneSideWithoutTheExtensionNeverMisreads(t *testing.T) {
	type plain struct{ Number int64 }
	for _, m := range []*testpb.RenamedOrder{{Number: 1}, {}} {
		misread[*testpb.RenamedOrder, *plain](t, m, with(), nil)
		misread[*testpb.RenamedOrder, []byte](t, m, with(), nil)
		misread[*testpb.RenamedOrder, string](t, m, with(), nil)
		misread[*testpb.RenamedOrder, time.Time](t, m, with(), nil)
		misread[*testpb.RenamedOrder, any](t, m, with(), nil)
	}
	misread[*plain, *testpb.RenamedOrder](t, &plain{1}, nil, with())
	misread[[]byte, *testpb.RenamedOrder](t, []byte{8, 1}, nil, with())
	misread[time.Time, *timestamppb.Timestamp](t, time.Unix(1, 0), nil, with())
}
