package httpguard

import (
	"net/http"
	"strings"

	"github.com/seawall/seawall/guard"
)

// router is a ServeMux, or a type that embeds one.
type router interface {
	Handler(*http.Request) (http.Handler, string)
}

// Handler returns next under g's rules. A resource is the request's method and the path of its
// route, such as "GET /users/{id}". Next is usually a ServeMux, or a handler registered in one. Where
// the route cannot be seen, the routes that the rules name stand in for it; see also [Routes].
func Handler(g *guard.Guard, next http.Handler, opts ...Option) http.Handler {
	h := &handler{NewMiddleware(g, opts...), next}
	if mux, ok := next.(router); ok && h.router == nil {
		h.router = mux
	}
	return h
}

type handler struct {
	*Middleware
	next http.Handler
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.serve(w, r, h.route(r), func(r *http.Request, entry *guard.Entry) int {
		rec := &recorder{ResponseWriter: w, entry: entry}
		defer rec.detach()
		h.next.ServeHTTP(rec.writer(), r)
		return rec.status
	})
}

// route asks the mux ahead of time, since Request.Pattern is empty until it dispatches.
func (h *handler) route(r *http.Request) Route {
	if r.Method == http.MethodConnect {
		return Route{} // for these a mux may give the request's own path as the pattern
	}
	pattern := r.Pattern
	for mux := h.router; mux != nil; {
		var inner http.Handler
		inner, pattern = mux.Handler(r)
		mux, _ = inner.(router)
	}
	slash := strings.IndexByte(pattern, '/')
	if slash < 0 {
		return Route{}
	}
	route := Route{Path: pattern[slash:], pattern: pattern}
	route.Subtree = isSubtree(route.Path)
	if space := strings.IndexAny(pattern[:slash], " \t"); space >= 0 {
		route.method = pattern[:space]
	}
	return route
}
