package main

import (
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"

	"github.com/seawall/seawall/examples/greeter"
)

// webApp answers /hello?name= through the Greeter.
func webApp(greet greeter.Greeter) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /hello", func(w http.ResponseWriter, r *http.Request) {
		greeting, err := greet.Hello(r.Context(), r.FormValue("name"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(greeting) // fails only if the visitor has left
	})
	return mux
}

// visit asks for a greeting. Each name is two thirds as popular as the one before it.
// How it went is for the console to show.
func visit(ctx context.Context, browser *http.Client, site string) {
	names := []string{"Ada", "Grace", "Alan", "Edsger", "Barbara", "Ken", "Radia", "Donald", "Frances", "Leslie"}
	rank := 0
	for rand.IntN(3) > 0 {
		rank++
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, site+"/hello?name="+names[rank%len(names)], nil)
	if err != nil {
		return
	}
	if resp, err := browser.Do(req); err == nil {
		_, _ = io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
	}
}
