// Hello is a web server under the traffic rules of rules.yaml. From the repository's root:
//
//	go run ./examples/hello                       # sends itself some requests, and ends
//	go run ./examples/hello -serve 127.0.0.1:8080 # serves until Ctrl-C; edit the rules meanwhile
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/httpguard"
	"github.com/seawall/seawall/guard/rulefile"
)

func main() {
	rules := flag.String("rules", "examples/hello/rules.yaml", "the rule `file`")
	addr := flag.String("serve", "", "serve on this `address` until Ctrl-C")
	flag.Parse()
	err := run(*rules, func(h http.Handler) error {
		if *addr == "" {
			tour(os.Stdout, h)
			return nil
		}
		log.Printf("try http://%s/hello?name=A; Ctrl-C stops", *addr)
		return (&http.Server{Addr: *addr, Handler: h, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe()
	})
	if err != nil {
		log.Fatal(err)
	}
}

// run follows the rule file for as long as serve runs.
func run(rules string, serve func(http.Handler) error) error {
	g, err := guard.New(guard.Config{App: "hello"})
	if err != nil {
		return err
	}
	defer g.Close()
	watcher, err := rulefile.Watch(g, rules)
	if err != nil {
		return err
	}
	defer watcher.Close()
	return serve(routes(g))
}

func routes(g *guard.Guard) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /hello", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintf(w, "Hello, %s", r.URL.Query().Get("name"))
	})
	mux.Handle("GET /orders", uses(g, "load_user"))
	mux.Handle("GET /profile", uses(g, "load_user"))
	mux.Handle("GET /read", uses(g, "read_db"))
	mux.Handle("POST /write", uses(g, "write_db"))
	return httpguard.Handler(g, mux)
}

// uses returns a handler whose work is a resource of its own. The request's context tells the
// guard which route the work is under.
func uses(g *guard.Guard, resource string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := g.Do(r.Context(), resource, func(context.Context) error {
			fmt.Fprint(w, resource, " ran")
			return nil
		})
		if err != nil {
			w.WriteHeader(http.StatusTooManyRequests)
			fmt.Fprint(w, resource, " was refused")
		}
	}
}

func send(h http.Handler, method, target string) string {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return fmt.Sprintf("%s %s: %d %s", method, target, w.Code, w.Body)
}

func tour(out io.Writer, h http.Handler) {
	for _, target := range []string{"/hello?name=A", "/hello?name=B", "/hello?name=C", "/orders", "/profile"} {
		for range 2 {
			fmt.Fprintln(out, send(h, "GET", target))
		}
	}
	fmt.Fprintln(out, send(h, "GET", "/read"))
	for range 20 {
		send(h, "POST", "/write")
	}
	fmt.Fprintln(out, "after 20 writes,", send(h, "GET", "/read"))
	time.Sleep(1500 * time.Millisecond)
	fmt.Fprintln(out, "later,", send(h, "GET", "/read"))
	fmt.Fprintln(out, "later,", send(h, "GET", "/hello?name=A"))
}
