// Package echoguard applies a guard's rules to an Echo server.
package echoguard

import (
	"net/http"

	"github.com/labstack/echo/v5"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/httpguard"
)

// Middleware is for Echo.Use; Echo.Pre runs before the route is known. A resource is the request's
// method and the route's path, such as "GET /users/:id". A handler's error counts by the status that
// Echo's default error handler would give it.
func Middleware(g *guard.Guard, opts ...httpguard.Option) echo.MiddlewareFunc {
	m := httpguard.NewMiddleware(g, opts...)
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c *echo.Context) (err error) {
			outer := c.Request()
			m.Serve(c.Response(), outer, httpguard.Route{Path: c.Path(), Params: c}, func(r *http.Request) int {
				if r != outer {
					c.SetRequest(r)
					defer func() { // earlier middleware must not be left with a context that has ended
						r.MultipartForm = c.Request().MultipartForm
						c.SetRequest(outer)
					}()
				}
				err = next(c)
				response, status := echo.ResolveResponseStatus(c.Response(), err)
				if err == nil && response != nil && !response.Committed {
					return 0
				}
				return status
			})
			return err
		}
	}
}
