package ginguard_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gin-gonic/gin"
	"go.uber.org/goleak"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/ginguard"
	"github.com/seawall/seawall/guard/internal/adaptertest"
)

func TestMain(m *testing.M) {
	gin.SetMode(gin.TestMode)
	goleak.VerifyTestMain(m)
}

func TestGin(t *testing.T) {
	adaptertest.Web{User: "/users/:id", New: func(g *guard.Guard, routes map[string]http.HandlerFunc) http.Handler {
		router := gin.New()
		router.Use(func(c *gin.Context) {
			if c.Next(); c.Request.Context().Err() != nil {
				t.Error("earlier middleware is left with a context that has ended")
			}
		}, ginguard.Middleware(g))
		for path, h := range routes {
			router.GET(path, gin.WrapF(h))
		}
		return router
	}}.Run(t)
}

func TestRefusalStopsTheChain(t *testing.T) {
	router := gin.New()
	router.Use(ginguard.Middleware(adaptertest.Guard(t, `- {resource: GET /a, allow: [billing]}`)))
	router.GET("/a", func(*gin.Context) { t.Error("the handler ran") })
	adaptertest.Web{}.Expect(t, router, "403", "GET /a")
}

func ExampleMiddleware() {
	g, err := guard.New(guard.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()

	router := gin.New()
	router.Use(ginguard.Middleware(g))
	router.GET("/users/:id", func(c *gin.Context) { c.String(http.StatusOK, "a user") })

	router.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("GET", "/users/42", nil))
	fmt.Println(g.Snapshot(0).Resources[0].Resource)
	// Output: GET /users/:id
}
