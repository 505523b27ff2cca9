package adaptertest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seawall/seawall/guard"
)

// Web is a router with an adapter.
type Web struct {
	// User is the route for /users/ and a parameter named id, in the router's syntax.
	User string
	// New returns a guarded server that has each path as a GET route.
	New func(g *guard.Guard, routes map[string]http.HandlerFunc) http.Handler
}

// Expect sends each "METHOD /target" to h, and compares the statuses with want, such as "200 429".
func (Web) Expect(t *testing.T, h http.Handler, want string, requests ...string) {
	t.Helper()
	var got []string
	for _, request := range requests {
		method, target, _ := strings.Cut(request, " ")
		w := httptest.NewRecorder()
		h.ServeHTTP(w, httptest.NewRequest(method, target, nil))
		got = append(got, fmt.Sprint(w.Code))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("%q: got %v, want %s", requests, got, want)
	}
}

// Run tests what every web adapter must do.
func (s Web) Run(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"hot values": s.hotValues, "route patterns": s.patterns, "entry rules": s.entry,
		"breaker": s.breaker, "panic": s.panics, "timeout": s.timeout,
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
	}
}

func answer(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

func (s Web) hotValues(t *testing.T) {
	g := Guard(t, `
- {resource: GET /hello, rate: 1/s, per: "query:name", match: [A, B], reply: busy}
replies: {busy: {json: {error: slow down}}}`)
	h := s.New(g, map[string]http.HandlerFunc{"/hello": answer(200)})
	const a, b, c = "GET /hello?name=A", "GET /hello?name=B", "GET /hello?name=C"
	s.Expect(t, h, "200 429 200 429 200 200", a, a, b, b, c, c)

	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/hello?name=%41", nil))
	if w.Body.String() != `{"error":"slow down"}` || w.Header().Get("Content-Type") != "application/json" || w.Header().Get("Retry-After") == "" {
		t.Errorf("the refusal is %v %q", w.Header(), w.Body)
	}
	time.Sleep(1100 * time.Millisecond)
	s.Expect(t, h, "200 429 200", a, a, b)
}

func (s Web) patterns(t *testing.T) {
	g := Guard(t, fmt.Sprintf(`- {resource: "GET %s", rate: 1/s, per: "path:id"}`, s.User))
	h := s.New(g, map[string]http.HandlerFunc{s.User: answer(200)})
	s.Expect(t, h, "200 429 200", "GET /users/1", "GET /users/1", "GET /users/2")
	for i := range 100 {
		s.Expect(t, h, "404 404", fmt.Sprint("GET /no/", i), fmt.Sprintf("M%d /no", i))
	}
	Expect(t, g, "GET "+s.User, Tally{Passed: 2, Refused: 1})
	Expect(t, g, "GET (unmatched)", Tally{Passed: 200})
}

func (s Web) entry(t *testing.T) {
	g := Guard(t, `- {resource: lookup, rate: 1/s, entry: GET /orders}`)
	lookup := func(w http.ResponseWriter, r *http.Request) {
		if g.Do(r.Context(), "lookup", func(context.Context) error { return nil }) != nil {
			w.WriteHeader(http.StatusConflict)
		}
	}
	h := s.New(g, map[string]http.HandlerFunc{"/orders": lookup, "/stock": lookup})
	s.Expect(t, h, "200 409 200 200", "GET /orders", "GET /orders", "GET /stock", "GET /stock")
}

func (s Web) breaker(t *testing.T) {
	g := Guard(t, `- {resource: "GET /*", policy: "breaker-volume=2"}`)
	h := s.New(g, map[string]http.HandlerFunc{"/bad": answer(502), "/gone": answer(410)})
	s.Expect(t, h, "502 502 503", "GET /bad", "GET /bad", "GET /bad")
	s.Expect(t, h, "410 410 410", "GET /gone", "GET /gone", "GET /gone")
}

func (s Web) panics(t *testing.T) {
	g := Guard(t, `- {resource: GET /boom, concurrency: 1}`)
	h := s.New(g, map[string]http.HandlerFunc{"/boom": func(http.ResponseWriter, *http.Request) { panic("boom") }})
	defer func() {
		if p := recover(); p != "boom" {
			t.Errorf("recovered %v", p)
		}
		Expect(t, g, "GET /boom", Tally{Passed: 1, Failed: 1})
	}()
	s.Expect(t, h, "a panic", "GET /boom")
}

func (s Web) timeout(t *testing.T) {
	g := Guard(t, `- {resource: GET /slow, policy: timeout=50ms}`)
	h := s.New(g, map[string]http.HandlerFunc{"/slow": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }})
	start := time.Now()
	s.Expect(t, h, "504", "GET /slow")
	if took := time.Since(start); took != 50*time.Millisecond {
		t.Errorf("the handler ran for %v", took)
	}
	Expect(t, g, "GET /slow", Tally{Passed: 1, Failed: 1})
}
