// Package httpguard applies a guard's rules to HTTP: [Handler] to a server's routes, and [Transport]
// to a client's requests. [Middleware] is the part of Handler that adapters for other routers share.
package httpguard
