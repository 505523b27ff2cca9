package redisquota_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/goleak"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/redisquota"
	"github.com/seawall/seawall/internal/testenv"
	"github.com/seawall/seawall/strategy"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// Long enough that a loaded machine does not pass for a slow Redis.
const patient = 10 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func between(t *testing.T, what string, got, low, high int) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s: got %d, want %d to %d", what, got, low, high)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

func connect(t *testing.T, options redis.UniversalOptions) redis.UniversalClient {
	client := redis.NewUniversalClient(&options)
	t.Cleanup(func() { client.Close() })
	return client
}

func single(t *testing.T, s *testenv.Server) redis.UniversalClient {
	return connect(t, redis.UniversalOptions{Addrs: []string{s.Addr}})
}

type node struct{ *guard.Guard }

func newNode(t *testing.T, client redis.UniversalClient, cfg guard.Config, rule string) node {
	t.Helper()
	rules, err := strategy.ParseRules([]byte("version: 1\nrules: [{resource: r, scope: cluster, " + rule + "}]"))
	must(t, err)
	cfg.Rules, cfg.Quota, cfg.Logger = rules, redisquota.New(client), slog.New(slog.DiscardHandler)
	g, err := guard.New(cfg)
	must(t, err)
	t.Cleanup(func() { g.Close() })
	return node{g}
}

func (n node) call(user string) error {
	return n.Do(guard.WithValue(context.Background(), "user", user), "r", func(context.Context) error { return nil })
}

func (n node) passes(user string, calls int) (passed int) {
	for range calls {
		if n.call(user) == nil {
			passed++
		}
	}
	return passed
}

// lastNote returns the newest event about Redis.
func (n node) lastNote() (detail string) {
	for _, e := range n.Snapshot(0).Events {
		detail = e.Detail
	}
	return detail
}

func TestNodesShareARate(t *testing.T) {
	for name, client := range map[string]func(*testing.T) redis.UniversalClient{
		"single":  func(t *testing.T) redis.UniversalClient { return single(t, testenv.Redis(t)) },
		"cluster": cluster, "sentinel": sentinel,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const rule = `rate: 5/h, per: "value:user", except: {vip: 1000/h}`
			client, cfg := client(t), guard.Config{App: "web", QuotaWait: patient}
			a, b := newNode(t, client, cfg, rule), newNode(t, client, cfg, rule)
			between(t, "ann on a", a.passes("ann", 3), 3, 3)
			between(t, "ann on b", b.passes("ann", 9), 2, 2)
			between(t, "ann on a again", a.passes("ann", 9), 0, 0)
			between(t, "bob", b.passes("bob", 9), 5, 5)
			between(t, "vip", a.passes("vip", 600)+b.passes("vip", 600)+a.passes("vip", 600), 1000, 1000)
			cfg.App = "another"
			between(t, "ann in another App", newNode(t, client, cfg, rule).passes("ann", 9), 5, 5)
			cfg.App = "web"
			between(t, "ann after a restart", newNode(t, client, cfg, rule).passes("ann", 9), 0, 0)
			if refusal, _ := errors.AsType[*guard.Refusal](a.call("ann")); refusal == nil || refusal.RetryAfter < 50*time.Minute {
				t.Errorf("got %+v, want to retry in about an hour", refusal)
			}
		})
	}
}

func freePort(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	_, port, _ := net.SplitHostPort(l.Addr().String())
	return port
}

func cluster(t *testing.T) redis.UniversalClient {
	s := testenv.Redis(t, "--cluster-enabled", "yes", "--cluster-port", freePort(t), "--cluster-announce-ip", "127.0.0.1",
		"--cluster-config-file", filepath.Join(t.TempDir(), "nodes.conf"))
	admin := single(t, s)
	must(t, admin.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	eventually(t, "the cluster come up", func() bool { return strings.Contains(admin.ClusterInfo(t.Context()).Val(), "cluster_state:ok") })
	return connect(t, redis.UniversalOptions{Addrs: []string{s.Addr}, IsClusterMode: true})
}

func sentinel(t *testing.T) redis.UniversalClient {
	host, port, _ := net.SplitHostPort(testenv.Redis(t).Addr)
	own, conf := freePort(t), filepath.Join(t.TempDir(), "sentinel.conf")
	must(t, os.WriteFile(conf, fmt.Appendf(nil, "bind 127.0.0.1\nport %s\nsentinel monitor main %s %s 1\n", own, host, port), 0o600))
	cmd := exec.CommandContext(t.Context(), "redis-server", conf, "--sentinel")
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) {
		t.Skip("redis-server is not on PATH")
	} else {
		must(t, err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	client := connect(t, redis.UniversalOptions{Addrs: []string{"127.0.0.1:" + own}, MasterName: "main"})
	eventually(t, "the sentinel answer", func() bool { return client.Ping(t.Context()).Err() == nil })
	return client
}

func TestWindowSlidesByRedisClock(t *testing.T) {
	t.Parallel()
	client := single(t, testenv.Redis(t))
	quota, lease := redisquota.New(client), guard.Lease{App: "a", Key: "k", Count: 100, Period: 300 * time.Millisecond, Want: 500, Fade: time.Second}
	start, granted := time.Now(), 0
	eventually(t, "three periods' tokens", func() bool {
		grant, err := quota.Lease(t.Context(), lease)
		must(t, err)
		between(t, "RetryAfter in µs", int(grant.RetryAfter.Microseconds()), 1, 300_000)
		granted += int(grant.Tokens)
		return granted >= 300
	})
	if took := time.Since(start); granted != 300 || took < 2*lease.Period {
		t.Errorf("granted %d in %v", granted, took)
	}
	if ttl := client.PTTL(t.Context(), "seawall:v1:a:rate:k").Val(); ttl <= 0 {
		t.Errorf("the key never expires: %v", ttl)
	}
}

func TestOutageKeepsEachNodeToItsShare(t *testing.T) {
	t.Parallel()
	s, cfg := testenv.Redis(t), guard.Config{QuotaWait: patient}
	busy, quiet := newNode(t, single(t, s), cfg, "rate: 10000/h"), newNode(t, single(t, s), cfg, "rate: 10000/h")
	for range 100 {
		busy.passes("", 8)
		quiet.passes("", 2)
	}
	s.Kill()
	b, q := busy.passes("", 20_000), quiet.passes("", 20_000)
	between(t, "the busy node", b, 6400, 7600)
	between(t, "the quiet node", q, 1400, 2600)
	eventually(t, "the outage noted", func() bool { return strings.HasPrefix(busy.lastNote(), "down") })

	s.Restart()
	for _, n := range []node{busy, quiet} {
		eventually(t, "sharing resume", func() bool { return n.call("") == nil })
	}
	// All but the busy node's lease, which is at most a twentieth.
	between(t, "the quiet node, sharing again", quiet.passes("", 20_000), 9400, 10_000)
}

func TestASpentRateIsNotAdmittedAgainOnCredit(t *testing.T) {
	t.Parallel()
	s := testenv.Redis(t)
	const rule = "rate: 1000/h"
	a := newNode(t, single(t, s), guard.Config{QuotaWait: patient}, rule)
	between(t, "before the outage", a.passes("", 900), 900, 900)
	s.Kill()
	between(t, "during it", a.passes("", 2000), 40, 100)
}

func TestFrozenRedisHoldsNoCall(t *testing.T) {
	t.Parallel()
	s := testenv.Redis(t)
	s.Freeze()
	// With no timeout in the client, a call that waited for Redis would never return.
	client := connect(t, redis.UniversalOptions{Addrs: []string{s.Addr}, ReadTimeout: -1})
	n := newNode(t, client, guard.Config{Nodes: 4}, `rate: 100/h, per: "value:user"`)
	between(t, "passed at the assumed share", n.passes("ann", 200), 25, 25)
	for i := range 1000 {
		must(t, n.call(fmt.Sprint(i)))
	}
	s.Thaw()
	eventually(t, "sharing resume", func() bool { return n.call("ann") == nil })
}
