package main

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/rulefile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTour(t *testing.T) {
	const want = `GET /hello?name=A: 200 Hello, A
GET /hello?name=A: 429 {"error":"slow down"}
GET /hello?name=B: 200 Hello, B
GET /hello?name=B: 429 {"error":"slow down"}
GET /hello?name=C: 200 Hello, C
GET /hello?name=C: 200 Hello, C
GET /orders: 200 load_user ran
GET /orders: 429 load_user was refused
GET /profile: 200 load_user ran
GET /profile: 200 load_user ran
GET /read: 200 read_db ran
after 20 writes, GET /read: 429 read_db was refused
later, GET /read: 200 read_db ran
later, GET /hello?name=A: 200 Hello, A
`
	synctest.Test(t, func(t *testing.T) {
		rules, err := rulefile.Load("rules.yaml")
		if err != nil {
			t.Fatal(err)
		}
		g, err := guard.New(guard.Config{Rules: rules})
		if err != nil {
			t.Fatal(err)
		}
		defer g.Close()
		var got strings.Builder
		if tour(&got, routes(g)); got.String() != want {
			t.Errorf("got:\n%swant:\n%s", &got, want)
		}
	})
}

func TestEditedRulesApply(t *testing.T) {
	file := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(file, []byte("version: 1\nrules: []"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := run(file, func(h http.Handler) error {
		if err := os.WriteFile(file, []byte("version: 1\nrules: [{resource: GET /hello, rate: 1/h}]"), 0o600); err != nil {
			return err
		}
		for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if strings.Contains(send(h, "GET", "/hello"), "429") {
				return nil
			}
		}
		return errors.New("the new rule never applied")
	})
	if err != nil {
		t.Error(err)
	}
}
