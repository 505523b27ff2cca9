package echoguard_test

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/labstack/echo/v5"
	"go.uber.org/goleak"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/echoguard"
	"github.com/seawall/seawall/guard/internal/adaptertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEcho(t *testing.T) {
	adaptertest.Web{User: "/users/:id", New: func(g *guard.Guard, routes map[string]http.HandlerFunc) http.Handler {
		e := echo.New()
		e.Use(echoguard.Middleware(g))
		for path, h := range routes {
			e.GET(path, echo.WrapHandler(h))
		}
		return e
	}}.Run(t)
}

func TestReturnedErrorCountsByItsStatus(t *testing.T) {
	e := echo.New()
	e.Use(echoguard.Middleware(adaptertest.Guard(t, `- {resource: "GET /*", policy: breaker-volume=1}`)))
	e.GET("/bug", func(*echo.Context) error { return errors.New("bug") })
	e.GET("/bad", func(*echo.Context) error { return echo.ErrBadRequest })
	adaptertest.Web{}.Expect(t, e, "500 503 400 400", "GET /bug", "GET /bug", "GET /bad", "GET /bad")
}

func ExampleMiddleware() {
	g, err := guard.New(guard.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()

	e := echo.New()
	e.Use(echoguard.Middleware(g))
	e.GET("/users/:id", func(c *echo.Context) error { return c.String(http.StatusOK, "a user") })

	e.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("GET", "/users/42", nil))
	fmt.Println(g.Snapshot(0).Resources[0].Resource)
	// Output: GET /users/:id
}
