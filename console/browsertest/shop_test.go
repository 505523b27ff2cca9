package browsertest

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/seawall/seawall/console"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/httpguard"
	"github.com/seawall/seawall/internal/testenv"
	"github.com/seawall/seawall/live"
	"github.com/seawall/seawall/registry/consul"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/strategy"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	goleak.VerifyTestMain(m, goleak.IgnoreCurrent())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type users struct {
	_    rpc.Service                                   `rpc:"name=shop.Users timeout=30s"`
	Name func(context.Context, string) (string, error) `rpc:"readonly injection='return [[guest from Lua]]'"`
}

// shop is a web server whose /hello calls a provider, with a console, all on one Consul.
type shop struct {
	t       *testing.T
	link    string
	guard   *guard.Guard
	web     *httptest.Server
	running sync.WaitGroup
}

func openShop(t *testing.T, app, rules string, tags map[string]string) *shop {
	agent := testenv.Consul(t)
	connect := func() *consul.Registry { return must(consul.New(consul.Config{Address: agent.Addr})) }
	s := &shop{t: t, guard: must(guard.New(guard.Config{App: app, Rules: must(strategy.ParseRules([]byte(rules)))}))}
	t.Cleanup(s.running.Wait)
	serve := func(server interface{ Serve(context.Context) error }) {
		s.running.Go(func() {
			if err := server.Serve(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}

	provider := must(rpc.NewServer(rpc.ServerConfig{Name: "users", Registry: connect(), Tags: tags}))
	name := func(_ context.Context, name string) (string, error) {
		time.Sleep(5 * time.Millisecond) // a latency for a timeout to be under
		return name, nil
	}
	if err := rpc.Register[users](provider, &users{Name: name}); err != nil {
		t.Fatal(err)
	}
	serve(provider)

	reg := connect()
	client := must(rpc.NewClient(rpc.ClientConfig{Name: app, Registry: reg, Guard: s.guard}))
	bound := must(rpc.Bind[users](client))
	mux := http.NewServeMux()
	mux.HandleFunc("GET /hello", func(w http.ResponseWriter, r *http.Request) {
		name, err := bound.Name(r.Context(), r.FormValue("name"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		fmt.Fprint(w, "Hello, ", name)
	})
	s.web = httptest.NewServer(httpguard.Handler(s.guard, mux))
	reporter := must(live.Start(t.Context(), live.Config{Registry: reg, Guard: s.guard, Clients: []*rpc.Client{client}, Tags: tags, Addr: "127.0.0.1:0"}))
	t.Cleanup(func() { s.web.Close(); reporter.Close(); client.Close() })

	c := must(console.New(console.Config{Registry: connect()}))
	serve(c)
	s.link = c.URL()
	return s
}

// hello returns the status, the content type and the body.
func (s *shop) hello(name string) string {
	response, err := s.web.Client().Get(s.web.URL + "/hello?name=" + url.QueryEscape(name))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return fmt.Sprint(response.StatusCode, " ", response.Header.Get("Content-Type"), " ", string(must(io.ReadAll(response.Body))))
}

// keep repeats some traffic until the test ends.
func (s *shop) keep(traffic func()) {
	s.running.Go(func() {
		for s.t.Context().Err() == nil {
			traffic()
			time.Sleep(100 * time.Millisecond)
		}
	})
}
