package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/gateway"
	"github.com/seawall/seawall/rpc/rpctest"
	"github.com/seawall/seawall/status"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

var errNoUser = status.Define("shop.NoUser", status.NotFound, "no such user")

type User struct {
	ID      int64
	Name    string `json:"name"`
	Manager *User  `json:",omitempty"`
}

type Tree []Tree

type Everything struct {
	Small  int8
	Large  uint64
	Ratio  float32
	At     time.Time
	Wait   time.Duration
	Blob   []byte
	Pair   [2]bool
	ByID   map[int]*User
	Tree   Tree
	Any    any
	Inline struct{ Text *string }
}

type Users struct {
	_        rpc.Service                                        `rpc:"name=shop.Users timeout=20s"`
	Get      func(ctx context.Context, id int64) (*User, error) `rpc:"readonly injection='return {Name=[[guest]]}'"`
	Fail     func(ctx context.Context, code uint8, message string) error
	Metadata func(ctx context.Context) (map[string]string, error)
	Echo     func(ctx context.Context, v Everything) (Everything, error)
	Count    func(ctx context.Context, to int, thenFail bool) iter.Seq2[int, error]
	Sum      func(ctx context.Context, start int64, in iter.Seq2[int64, error]) (int64, error)
	Double   func(ctx context.Context, in iter.Seq2[int64, error]) iter.Seq2[int64, error]
}

type Admin struct {
	_        rpc.Service `rpc:"name=shop.Admin"`
	Metadata func(ctx context.Context) (map[string]string, error)
}

type users struct{ counted chan struct{} }

func (users) Get(_ context.Context, id int64) (*User, error) {
	if id == 0 {
		return nil, errNoUser
	}
	return &User{ID: id, Name: "Ada"}, nil
}

func (users) Fail(_ context.Context, code uint8, message string) error {
	return status.Errorf(status.Code(code), "%s", message)
}

func (users) Metadata(ctx context.Context) (map[string]string, error) {
	return maps.Collect(rpc.IncomingMetadata(ctx)), nil
}

func (users) Echo(_ context.Context, v Everything) (Everything, error) { return v, nil }

func (u users) Count(_ context.Context, to int, thenFail bool) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		if u.counted != nil {
			defer close(u.counted)
		}
		for i := range to {
			if !yield(i+1, nil) {
				return
			}
		}
		if thenFail {
			yield(0, errNoUser)
		}
	}
}

func (users) Sum(_ context.Context, sum int64, in iter.Seq2[int64, error]) (int64, error) {
	for n, err := range in {
		if err != nil {
			return 0, err
		}
		sum += n
	}
	return sum, nil
}

func (users) Double(_ context.Context, in iter.Seq2[int64, error]) iter.Seq2[int64, error] {
	return func(yield func(int64, error) bool) {
		for n, err := range in {
			if n < 0 || !yield(2*n, err) {
				return
			}
		}
	}
}

type fixture struct {
	testing.TB
	network *rpctest.Network
	gateway *gateway.Gateway
	addr    string
	http    *http.Client
}

// start runs a gateway for shop.Users. Its providers come first, if there are to be any.
func start(t testing.TB, network *rpctest.Network, config gateway.Config) *fixture {
	config.Client, config.Services = network.Client(rpc.ClientConfig{}), []string{"shop.Users"}
	config.Logger = slog.New(slog.DiscardHandler)
	g, err := gateway.New(config)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	f := &fixture{t, network, g, listener.Addr().String(), &http.Client{Transport: new(http.Transport), Timeout: time.Minute}}
	done := make(chan error)
	go func() { done <- g.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		f.http.CloseIdleConnections()
		must(t, errors.Join(<-done, g.Close()))
	})
	return f
}

func serve(t testing.TB, config gateway.Config) (*fixture, *rpctest.Provider) {
	network := rpctest.New(t)
	provider := rpctest.Serve[Users](network, 1, users{})[0]
	return start(t, network, config), provider
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// post returns the status and the body. Headers are pairs of words.
func (f *fixture) post(path, body string, headers ...string) (string, http.Header) {
	request, err := http.NewRequest(http.MethodPost, "http://"+f.addr+path, strings.NewReader(body))
	must(f, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl -d does
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	response, err := f.http.Do(request)
	must(f, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(f, err)
	return fmt.Sprintf("%d %s", response.StatusCode, text), response.Header
}

// want compares an answer; "…" stands for any text.
func (f *fixture) want(path, body, want string, headers ...string) {
	f.Helper()
	if got, _ := f.post(path, body, headers...); !fits(got, want) {
		f.Errorf("%s %.60q:\n got %s\nwant %s", path, body, got, want)
	}
}

func fits(got, want string) bool {
	got = strings.TrimSuffix(got, "\n")
	head, tail, open := strings.Cut(want, "…")
	return got == want || open && strings.HasPrefix(got, head) && strings.HasSuffix(got, tail)
}

func (f *fixture) await(path, body, want string) {
	f.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if got, _ := f.post(path, body); fits(got, want) {
			return
		}
	}
	f.want(path, body, want)
}

// raw starts a request whose body the test writes by hand.
func (f *fixture) raw(path string, length int, start string) net.Conn {
	conn, err := net.Dial("tcp", f.addr)
	must(f, err)
	f.Cleanup(func() { conn.Close() })
	must(f, conn.SetDeadline(time.Now().Add(time.Minute)))
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: gateway\r\nContent-Length: %d\r\n\r\n%s", path, length, start)
	must(f, err)
	return conn
}
