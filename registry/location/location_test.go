package location_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/seawall/seawall/registry/location"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOpen(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, home)
	}
	t.Setenv("CONSUL_HTTP_ADDR", "127.0.0.1:9")
	t.Chdir(home)
	config, err := os.UserConfigDir()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ spec, env, want string }{
		{"", "", "dir:" + filepath.Join(config, "seawall", "registry")},
		{"", " consul://127.0.0.1:1\r\n", "consul://127.0.0.1:1"},
		{"dir:a b", "consul://127.0.0.1:1", "dir:" + filepath.Join(home, "a b")},
		{" DIR: ~/x ", "", "dir:" + filepath.Join(home, "x")},
		{"Consul://localhost/", "", "consul://localhost:8500"},
		{"consul://[::1]", "", "consul://[::1]:8500"},
		{"consul://", "", "consul://127.0.0.1:9"},
		{"consul://:1?fleet=staging", "", "consul://localhost:1?fleet=staging"},
	} {
		t.Setenv("SEAWALL_REGISTRY", c.env)
		if got, err := location.Open(c.spec); err != nil || got.String() != c.want {
			t.Errorf("%q with %q: got %v, %v; want %s", c.spec, c.env, got, err, c.want)
		}
	}
}

func TestOpenExplainsMistakes(t *testing.T) {
	t.Setenv("SEAWALL_REGISTRY", "etcd://localhost")
	for spec, want := range map[string]string{
		"":                                   "SEAWALL_REGISTRY",
		"127.0.0.1:8500":                     "consul://host:port",
		"dir":                                "dir:PATH",
		"consul://localhost:99999":           "1 to 65535",
		"consul://localhost/v1":              "consul://host:port",
		"consul://localhost?fleet=A/b":       "lower-case",
		"consul://localhost?token=secret":    "CONSUL_HTTP_TOKEN",
		"consul://localhost?fleet=":          "?fleet=FLEET",
		"consul://localhost?fleet=a&fleet=b": "?fleet=FLEET",
		"consul://localhost?name=a":          "?fleet=FLEET",
		"consul://secret@localhost":          "CONSUL_HTTP_TOKEN",
	} {
		got, err := location.Open(spec)
		if got != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, %v; want %q", spec, got, err, want)
		}
	}
}

func ExampleOpen() {
	reg, err := location.Open("consul://127.0.0.1:8500")
	fmt.Println(reg, err)
	// Output: consul://127.0.0.1:8500 <nil>
}
