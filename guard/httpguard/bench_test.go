package httpguard_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/seawall/seawall/guard/httpguard"
	"github.com/seawall/seawall/guard/internal/adaptertest"
)

func BenchmarkHandler(b *testing.B) {
	g := adaptertest.Guard(b, `
- {resource: GET /hello, rate: 1000000000/s, concurrency: 100, policy: breaker=auto}
- {resource: "GET /users/{id}", rate: 1000000000/s}
- {resource: GET /search, rate: 1000000000/s, per: "query:name"}
- {resource: "GET /files/*", rate: 1000000000/s}`)
	mux := muxOf("GET /hello", "GET /users/{id}", "GET /search", "/files/")
	for _, c := range [][2]string{{"static", "/hello"}, {"wildcard", "/users/42"}, {"per-query", "/search?page=2&name=A"}, {"subtree", "/files/a/b"}} {
		for i, h := range []http.Handler{mux, httpguard.Handler(g, mux)} {
			b.Run(c[0]+[]string{"/bare", "/guarded"}[i], func(b *testing.B) {
				w, r := httptest.NewRecorder(), httptest.NewRequest("GET", c[1], nil)
				b.ReportAllocs()
				for b.Loop() {
					h.ServeHTTP(w, r)
				}
				if w.Code != http.StatusOK {
					b.Fatal(w.Code)
				}
			})
		}
	}
}
