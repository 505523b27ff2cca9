package grpcbridge_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	grpcstatus "google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/grpcbridge"
	"github.com/seawall/seawall/rpc/protobuf"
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

var errNoUser = status.Define("shop.NoUser", status.NotFound, "no such user")

type call = func(context.Context) error

// A hop serves a handler, and returns the way to call it.
type hop func(testing.TB, call) call

type service struct {
	_  rpc.Service `rpc:"name=test.Service timeout=10s breaker=closed"`
	Do call
}

func overSeawall(t testing.TB, handle call) call {
	network, extensions := rpctest.New(t), []rpc.Extension{protobuf.Extension{}}
	network.Serve(1, rpc.ServerConfig{Extensions: extensions, Interceptors: []rpc.Interceptor{grpcbridge.ServerInterceptor}},
		func(s *rpc.Server) error { return rpc.Register[service](s, &service{Do: handle}) })
	return must(rpc.Bind[service](network.Client(rpc.ClientConfig{Extensions: extensions, Interceptors: []rpc.Interceptor{grpcbridge.ClientInterceptor}}))).Do
}

type healthServer struct {
	health.UnimplementedHealthServer
	handle call
}

func (h healthServer) Check(ctx context.Context, _ *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	return &health.HealthCheckResponse{}, h.handle(ctx)
}

func (h healthServer) Watch(_ *health.HealthCheckRequest, stream health.Health_WatchServer) error {
	return h.handle(stream.Context())
}

func dialGRPC(t testing.TB, handle call) health.HealthClient {
	listener, srv := must(net.Listen("tcp", "127.0.0.1:0")), grpc.NewServer(grpcbridge.ServerOptions()...)
	health.RegisterHealthServer(srv, healthServer{handle: handle})
	go func() { _ = srv.Serve(listener) }()
	conn := must(grpc.NewClient(listener.Addr().String(), append(grpcbridge.DialOptions(), grpc.WithTransportCredentials(insecure.NewCredentials()))...))
	t.Cleanup(func() { conn.Close(); srv.Stop() })
	return health.NewHealthClient(conn)
}

func overGRPC(t testing.TB, handle call) call {
	client := dialGRPC(t, handle)
	return func(ctx context.Context) error {
		_, err := client.Check(ctx, &health.HealthCheckRequest{})
		return err
	}
}

func overGRPCStream(t testing.TB, handle call) call {
	client := dialGRPC(t, handle)
	return func(ctx context.Context) error {
		stream, err := client.Watch(ctx, &health.HealthCheckRequest{})
		if err == nil {
			_, err = stream.Recv()
		}
		if err == io.EOF { //nolint:errorlint // gRPC's callers compare it so
			return nil
		}
		return err
	}
}

func failing(err error) call { return func(context.Context) error { return err } }

// overEachPath sends an error from its handler through the hops, the first of which is nearest to it.
func overEachPath(t *testing.T, err error, check func(*testing.T, error)) {
	for name, path := range map[string][]hop{
		"gRPC": {overGRPC}, "gRPC stream": {overGRPCStream}, "Seawall": {overSeawall},
		"gRPC, Seawall, gRPC": {overGRPC, overSeawall, overGRPC}, "Seawall, gRPC, Seawall": {overSeawall, overGRPC, overSeawall},
	} {
		t.Run(name, func(t *testing.T) {
			do := failing(err)
			for _, over := range path {
				do = over(t, do)
			}
			check(t, do(t.Context()))
		})
	}
}

func TestADeclaredErrorAndItsMessageDetailSurvive(t *testing.T) {
	want := &errdetails.ErrorInfo{Domain: "shop", Reason: "GONE"}
	overEachPath(t, status.WithDetail(fmt.Errorf("user \xff: %w", errNoUser), want), func(t *testing.T, err error) {
		s := grpcstatus.Convert(err)
		if !errors.Is(err, errNoUser) || status.CodeOf(err) != status.NotFound || s.Code() != codes.NotFound || s.Message() != "user \uFFFD: no such user" || len(s.Details()) != 2 {
			t.Errorf("got %v, which gRPC reads as %v", err, s.Proto())
		}
		if got, _ := grpcbridge.Detail[*errdetails.ErrorInfo](err); !proto.Equal(got, want) {
			t.Errorf("the detail is %v", got)
		}
	})
}

func TestAStatusWithSeveralDetailsSurvives(t *testing.T) {
	want := must(grpcstatus.New(codes.InvalidArgument, "bad age").WithDetails(&errdetails.DebugInfo{Detail: "a"}, &errdetails.RequestInfo{RequestId: "b"}))
	overEachPath(t, want.Err(), func(t *testing.T, err error) {
		if got := grpcstatus.Convert(err); !proto.Equal(got.Proto(), want.Proto()) || status.CodeOf(err) != status.InvalidArgument {
			t.Errorf("got %v", got.Proto())
		}
		if got, _ := grpcbridge.Detail[*errdetails.RequestInfo](err); got.GetRequestId() != "b" {
			t.Errorf("the second detail is %v", got)
		}
		if got, ok := grpcbridge.Detail[*errdetails.Help](err); ok {
			t.Errorf("found %v, which was not sent", got)
		}
	})
}

type quota struct {
	Left   int64
	Secret string `msgpack:"-"`
}

func TestAGoDetailCrossesGRPC(t *testing.T) {
	do, want := overGRPC(t, failing(status.WithDetail(errNoUser, quota{1<<53 + 1, "x"}))), quota{Left: 1<<53 + 1}
	if got, _ := status.Detail[quota](do(t.Context())); got != want {
		t.Errorf("got %v", got)
	}
	if got, _ := grpcbridge.Detail[quota](overSeawall(t, do)(t.Context())); got != want {
		t.Errorf("after another hop, got %v", got)
	}
}

func TestCodes(t *testing.T) {
	for code := codes.Canceled; code <= codes.Unauthenticated; code++ {
		ours := status.CodeOf(grpcbridge.FromGRPC(grpcstatus.Error(code, "x")))
		if ours.String() != code.String() || grpcstatus.Code(grpcbridge.ToGRPC(status.Errorf(ours, "x"))) != code {
			t.Errorf("%v became %v", code, ours)
		}
	}
	theirs := grpcstatus.Error(codes.Aborted, "x")
	for err, want := range map[error]codes.Code{
		nil: codes.OK, io.ErrClosedPipe: codes.Unknown, context.Canceled: codes.Canceled, status.ErrLimited: codes.ResourceExhausted,
		fmt.Errorf("wrapped: %w", theirs): codes.Aborted, status.WithDetail(theirs, 1): codes.Aborted,
		status.Errorf(status.NotFound, "recoded: %w", theirs): codes.NotFound,
	} {
		if got := grpcstatus.Code(grpcbridge.ToGRPC(err)); got != want {
			t.Errorf("%v became %v, want %v", err, got, want)
		}
	}
	if got := status.CodeOf(grpcbridge.FromGRPC(grpcstatus.Error(256+codes.NotFound, "x"))); got != status.Unknown {
		t.Errorf("a code that gRPC does not define became %v", got)
	}
	if err := grpcbridge.FromGRPC(grpcstatus.Error(codes.DeadlineExceeded, "x")); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		t.Errorf("%v matches the wrong errors of a context", err)
	}
}

func TestARefusalDescribesOneHop(t *testing.T) {
	if !status.NotRun(grpcbridge.ToGRPC(status.ErrLimited)) {
		t.Error("converting hid that the call did not run")
	}
	overEachPath(t, status.ErrLimited, func(t *testing.T, err error) {
		if status.NotRun(err) || errors.Is(err, status.ErrLimited) || status.CodeOf(err) != status.ResourceExhausted {
			t.Errorf("got %v", err)
		}
	})
}

func TestMetadataCrossesEitherStackInEitherSpelling(t *testing.T) {
	for _, over := range []hop{overSeawall, overGRPC, overGRPCStream} {
		ctx := metadata.AppendToOutgoingContext(t.Context(), "role", "a", "role", "b", "theirs-bin", "\x00\xff", "user", "overruled", "grpc-trace-bin", "x")
		ctx = rpc.WithMetadata(rpc.WithMetadata(ctx, "User", "42"), "ours-bin", "\xfe\n")
		err := over(t, func(ctx context.Context) error {
			want := map[string]string{"role": "a,b", "theirs-bin": "\x00\xff", "user": "42", "ours-bin": "\xfe\n"}
			if got := maps.Collect(rpc.IncomingMetadata(ctx)); !maps.Equal(got, want) {
				return fmt.Errorf("Seawall sees %q", got)
			}
			for key, value := range want {
				if got := strings.Join(metadata.ValueFromIncomingContext(ctx, key), ","); got != value {
					return fmt.Errorf("gRPC sees %s=%q", key, got)
				}
			}
			return nil
		})(ctx)
		if err != nil {
			t.Error(err)
		}
	}
	reserved := map[string]string{":authority": "x", "Grpc-Timeout": "1S", "content-type": "x", "te": "x"}
	if md := grpcbridge.MetadataToGRPC(nil, maps.All(reserved)); len(md) > 0 {
		t.Errorf("forwarded %v", md)
	}
}

func TestMetadataThatDoesNotFitIsAnError(t *testing.T) {
	many := metadata.MD{}
	for i := range 257 {
		many.Set("k"+strconv.Itoa(i), "v")
	}
	for _, over := range []hop{overSeawall, overGRPC, overGRPCStream} {
		do := over(t, failing(nil))
		for want, md := range map[string]metadata.MD{`"a-bin" has 2 values`: {"a-bin": {"x", "y"}}, "256 keys": many} {
			if err := do(metadata.NewOutgoingContext(t.Context(), md)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
	if _, err := grpcbridge.MetadataFromGRPC(t.Context(), metadata.Pairs("k", strings.Repeat("v", 32<<10)), rpc.WithMetadata); status.CodeOf(err) != status.ResourceExhausted {
		t.Errorf("32 KiB gave %v", err)
	}
	if err := overGRPC(t, failing(nil))(rpc.WithMetadata(t.Context(), "city", "Zürich")); err == nil || !strings.Contains(err.Error(), "city") {
		t.Errorf("text that gRPC cannot carry gave %v", err)
	}
}

func BenchmarkToGRPC(b *testing.B) {
	err := errors.Unwrap(overSeawall(b, failing(errNoUser))(b.Context()))
	for b.Loop() {
		_ = grpcbridge.ToGRPC(err)
	}
}
