package consul

import (
	"errors"
	"net/netip"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/seawall/seawall/internal/testenv"
	wt "github.com/seawall/seawall/registry/internal/watchtest"
)

// The addresses here are only compared, never dialled.
func TestAdvertise(t *testing.T) {
	dev := position{netip.MustParseAddr("127.0.0.1"), []string{"127.0.0.1:8300"}}
	localAgent := position{netip.MustParseAddr("::1"), []string{"192.0.2.1:8300"}}
	socket := position{servers: []string{"192.0.2.1:8300"}}
	remoteAgent := position{netip.MustParseAddr("192.0.2.7"), []string{"127.0.0.1:8300"}}
	for _, c := range []struct {
		where      position
		addr, want string
		err        error
	}{
		{dev, "127.0.0.1:1", "127.0.0.1", nil},
		{dev, ":1", "", nil},
		{localAgent, "0.0.0.0:1", "", nil},
		{localAgent, "users.example:1", "users.example", nil},
		{localAgent, "127.0.0.2:1", "", errLoopback},
		{localAgent, "LocalHost.:1", "", errLoopback},
		{socket, ":1", "", nil},
		{socket, "[::1]:1", "", errLoopback},
		{remoteAgent, "[::]:1", "192.0.2.7", nil},
		{remoteAgent, "127.0.0.1:1", "", errLoopback},
	} {
		if got, err := c.where.advertise(c.addr); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s at %v: got %q, %v; want %q, %v", c.addr, c.where, got, err, c.want, c.err)
		}
	}
}

func TestLocate(t *testing.T) {
	t.Parallel()
	where, err := open(t, Config{Address: testenv.Consul(t).Addr}).locate(t.Context())
	check(t, err)
	if !where.local.IsLoopback() || len(where.servers) != 1 || !isLoopback(where.servers[0]) {
		t.Errorf("a development agent is at %v", where)
	}
}

func TestUnix(t *testing.T) {
	t.Parallel()
	socket := "unix://" + filepath.Join(t.TempDir(), "s")
	testenv.Consul(t, testenv.WithHCL("addresses { http = "+strconv.Quote("127.0.0.1 "+socket)+" }"))
	r := open(t, Config{Address: socket})
	wt.Announce(t, r, wt.Instance("a", "s"))
	if got := wt.IDs(wt.List(t, r, "s")); got != "a" {
		t.Errorf("listed %q", got)
	}
}
