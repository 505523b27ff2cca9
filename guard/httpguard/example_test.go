package httpguard_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/httpguard"
	"github.com/seawall/seawall/strategy"
)

func guardWith(file string) *guard.Guard {
	rules, err := strategy.ParseRules([]byte(file))
	if err != nil {
		log.Fatal(err)
	}
	g, err := guard.New(guard.Config{Rules: rules})
	if err != nil {
		log.Fatal(err)
	}
	return g
}

func ExampleHandler() {
	g := guardWith(`{version: 1, rules: [{resource: "GET /users/{id}", rate: 1/m, per: ip}]}`)
	defer g.Close()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /users/{id}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "a user") })

	handler := httpguard.Handler(g, mux, httpguard.TrustProxies(netip.MustParsePrefix("10.0.0.0/8")))

	for _, path := range []string{"/users/1", "/users/2"} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest("GET", path, nil))
		fmt.Print(w.Code, " ", w.Body)
	}
	// Output:
	// 200 a user
	// 429 Too Many Requests
}

func ExampleTransport() {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	g := guardWith(`
version: 1
rules: [{resource: "* GET /v1/*", rate: 1/m, reply: none}]
replies: {none: {status: 204}}`)
	defer g.Close()

	client := &http.Client{Transport: httpguard.Transport(g, http.DefaultTransport)}

	for range 2 {
		resp, err := client.Get(server.URL + "/v1/rates")
		if err != nil {
			fmt.Println(err)
			return
		}
		resp.Body.Close()
		fmt.Println(resp.Status)
	}
	// Output:
	// 404 Not Found
	// 204 No Content
}
