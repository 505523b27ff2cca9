// Package ginguard applies a guard's rules to a Gin server.
package ginguard

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/httpguard"
)

// Middleware guards the routes that are added after it. A resource is the request's method and the
// route's path, such as "GET /users/:id". Handlers pass c.Request.Context() on, for timeouts and
// `entry` rules. Gin's own trusted proxies, which by default are everyone, play no part.
func Middleware(g *guard.Guard, opts ...httpguard.Option) gin.HandlerFunc {
	m := httpguard.NewMiddleware(g, opts...)
	return func(c *gin.Context) {
		outer := c.Request
		served := m.Serve(c.Writer, outer, httpguard.Route{Path: c.FullPath(), Params: c}, func(r *http.Request) int {
			if r != outer {
				c.Request = r
				defer func() { // earlier middleware must not be left with a context that has ended
					r.MultipartForm = c.Request.MultipartForm
					c.Request = outer
				}()
			}
			c.Next()
			if !c.Writer.Written() && c.Writer.Status() == http.StatusOK {
				return 0
			}
			return c.Writer.Status()
		})
		if !served {
			c.Abort()
		}
	}
}
