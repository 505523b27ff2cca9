package rpc_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log/slog"
	"net"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/internal/shop"
	"github.com/seawall/seawall/status"
)

// These tests use real sockets, where callers read and write for themselves. They wait for events,
// and their timeouts are too long to matter.

var patient = rpc.WithPolicy("*", "timeout=1m breaker=closed")

func serveTCP(t *testing.T, config rpc.ServerConfig, impl *shop.Tagged, opts ...rpc.Option) (srv *rpc.Server, drain func()) {
	config.Logger = slog.New(slog.DiscardHandler)
	srv = must(rpc.NewServer(config))
	is(t, rpc.Register[shop.Tagged](srv, impl, opts...), nil)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- srv.Serve(ctx) }()
	select {
	case <-srv.Ready():
	case err := <-served:
		t.Fatal(err)
	}
	t.Cleanup(func() { is(t, srv.Close(), nil) })
	return srv, func() { stop(); is(t, <-served, nil) }
}

func bindTCP(t *testing.T, config rpc.ClientConfig, opts ...rpc.Option) shop.Users {
	config.Logger = slog.New(slog.DiscardHandler)
	client := must(rpc.NewClient(config))
	t.Cleanup(func() { is(t, client.Close(), nil) })
	return must(shop.NewUsersClient(client, opts...))
}

func pairTCP(t *testing.T, impl *shop.Tagged, opts ...rpc.Option) shop.Users {
	srv, _ := serveTCP(t, rpc.ServerConfig{}, impl)
	return bindTCP(t, rpc.ClientConfig{Registry: registry.Static(srv.Addr().String())}, append([]rpc.Option{patient}, opts...)...)
}

// brisk makes lone calls in quick succession, which leaves the reading to the callers.
func brisk(t *testing.T, users shop.Users) {
	for i := range int64(50) {
		equal(t, "ID", must(users.Get(t.Context(), i)).ID, i)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestMixedSizesAndStreamsShareASocket(t *testing.T) {
	srv, _ := serveTCP(t, rpc.ServerConfig{Guard: must(guard.New(guard.Config{}))}, workingUsers()) // a guard keeps the arguments
	users := bindTCP(t, rpc.ClientConfig{Registry: registry.Static(srv.Addr().String())}, patient)
	together(12, func(i int) {
		data := bytes.Repeat([]byte{byte(i)}, []int{1, 3 << 10, 70 << 10, 2 << 20}[i%4])
		for range 5 {
			equal(t, "echo", bytes.Equal(must(users.Echo(t.Context(), data)), data), true)
			equal(t, "items", len(must(collect(users.Count(t.Context(), 500)))), 500)
			brisk(t, users)
		}
	})
}

func TestAHandlerOnTheReadingGoroutineBlocksNoOtherCall(t *testing.T) {
	impl, entered, release := workingUsers(), make(chan struct{}), make(chan struct{})
	get := impl.Get
	impl.Get = func(ctx context.Context, id int64) (*shop.User, error) {
		if id == 1000 {
			entered <- struct{}{}
			<-release
		}
		return get(ctx, id)
	}
	users := pairTCP(t, impl)
	for range 10 {
		brisk(t, users)
		go func() { <-entered; brisk(t, users); release <- struct{}{} }()
		equal(t, "ID", must(users.Get(t.Context(), 1000)).ID, 1000)
	}
}

func TestACallerThatReadsForItselfCanBeCancelledAndTimesOut(t *testing.T) {
	impl, ended := workingUsers(), make(chan struct{}, 1)
	var cancel atomic.Pointer[context.CancelFunc]
	impl.Rename = func(ctx context.Context, _ int64, _ string) error {
		(*cancel.Load())()
		<-ctx.Done()
		ended <- struct{}{}
		return nil
	}
	impl.Sum = func(ctx context.Context, _ ...int) (int, error) { <-ctx.Done(); return 0, ctx.Err() }
	users := pairTCP(t, impl, rpc.WithPolicy("Sum", "timeout=5ms"))
	for range 5 {
		brisk(t, users)
		ctx, stop := context.WithCancel(t.Context())
		cancel.Store(&stop)
		is(t, users.Rename(ctx, 1, ""), context.Canceled)
		<-ended
		brisk(t, users)
		is(t, errOf(users.Sum(t.Context())), context.DeadlineExceeded)
	}
}

func TestNoCallIsLostAcrossGoodbyes(t *testing.T) {
	var runs, calls atomic.Int64
	impl := workingUsers()
	impl.Rename = func(context.Context, int64, string) error { runs.Add(1); return nil }
	addrs, drains := make([]string, 2), make([]func(), 2)
	for i := range addrs {
		var srv *rpc.Server
		srv, drains[i] = serveTCP(t, rpc.ServerConfig{}, impl)
		addrs[i] = srv.Addr().String()
	}
	users := bindTCP(t, rpc.ClientConfig{Registry: registry.Static(addrs...)}, patient)
	var done atomic.Bool
	together(5, func(worker int) {
		for worker > 0 && !done.Load() {
			is(t, users.Rename(t.Context(), 1, ""), nil)
			calls.Add(1)
		}
		for round := 0; worker == 0 && round < 6; round++ {
			goal := calls.Load() + 100
			eventually(t, "calls are flowing", func() bool { return calls.Load() > goal })
			drains[round%2]()
			_, drains[round%2] = serveTCP(t, rpc.ServerConfig{Addr: addrs[round%2]}, impl)
		}
		done.Store(true)
	})
	equal(t, "runs", runs.Load(), calls.Load())
}

func TestAPeerThatIsNotSeawallIsNamed(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { is(t, listener.Close(), nil) }()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	_, err := bindTCP(t, rpc.ClientConfig{Registry: registry.Static(listener.Addr().String())}, patient).Get(t.Context(), 1)
	fails(t, err, status.Unavailable, true)
	says(t, err, "not Seawall", "HTTP/1.1")
}

func TestZeroConfigsWork(t *testing.T) {
	srv, drain := serveTCP(t, rpc.ServerConfig{}, workingUsers())
	addr, _ := srv.Addr().(*net.TCPAddr)
	equal(t, "loopback", addr.IP.IsLoopback(), true)
	is(t, errOf(bindTCP(t, rpc.ClientConfig{}, patient).Get(t.Context(), 1)), status.ErrNoProvider)
	drain()
	says(t, errOf(rpc.NewServer(rpc.ServerConfig{MaxMessage: -1})), "negative")
	says(t, errOf(rpc.NewClient(rpc.ClientConfig{CacheBytes: -1})), "negative")
}

func TestHalfATLSRecordHoldsNoCaller(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate
	defer web.Close()
	roots := x509.NewCertPool()
	roots.AddCert(web.Certificate())
	ctx, cancel := context.WithCancel(t.Context())
	impl := workingUsers()
	impl.Rename = func(ctx context.Context, _ int64, _ string) error { cancel(); <-ctx.Done(); return nil }
	srv, _ := serveTCP(t, rpc.ServerConfig{TLS: &tls.Config{Certificates: web.TLS.Certificates}}, impl)

	relay, toConsumer := must(net.Listen("tcp", "127.0.0.1:0")), make(chan net.Conn, 1)
	go func() {
		near, far := must(relay.Accept()), must(net.Dial("tcp", srv.Addr().String()))
		_ = relay.Close() // so a caller that waited for the connection to be replaced fails
		toConsumer <- near
		go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
		_, _ = io.Copy(near, far)
		_ = near.Close()
	}()
	users := bindTCP(t, rpc.ClientConfig{Registry: registry.Static(relay.Addr().String()), TLS: &tls.Config{RootCAs: roots}}, patient)
	brisk(t, users)
	must((<-toConsumer).Write([]byte{23, 3, 3, 0x40, 0})) // the header of a record that never comes
	is(t, users.Rename(ctx, 1, ""), context.Canceled)
}
