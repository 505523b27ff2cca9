package rpc_test

import (
	"context"
	"encoding/json"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
)

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func staysSmall(t *testing.T, work func()) {
	t.Helper()
	base := heap()
	if work(); heap()-base > 6<<20 {
		t.Errorf("the heap grew by %d MiB", (heap()-base)>>20)
	}
}

func TestTimeoutsLeaveNothingBehind(t *testing.T) {
	impl := workingUsers()
	impl.Echo = func(ctx context.Context, _ []byte) ([]byte, error) { <-ctx.Done(); return nil, ctx.Err() }
	users := pairTCP(t, impl, rpc.WithPolicy("Echo", "timeout=2ms failover=0 breaker=closed"))
	brisk(t, users)
	baseHeap, baseGoroutines := heap(), runtime.NumGoroutine()
	together(100, func(int) {
		for range 100 {
			equal(t, "failed", errOf(users.Echo(t.Context(), make([]byte, 1<<10))) != nil, true)
		}
	})
	eventually(t, "goroutines and heap are back at their baseline", func() bool {
		return runtime.NumGoroutine() <= baseGoroutines+2 && heap() < baseHeap+2<<20
	})
}

func TestLargeMessagesFromAnotherEncoderDoNotPileUp(t *testing.T) {
	impl := workingUsers()
	impl.Rename = func(context.Context, int64, string) error { return nil }
	srv, _ := serveTCP(t, rpc.ServerConfig{}, impl)
	client := must(rpc.NewClient(rpc.ClientConfig{Registry: registry.Static(srv.Addr().String())}))
	defer func() { is(t, client.Close(), nil) }()
	rename := must(rpc.BindJSON(client, must(client.Describe(t.Context(), "shop.Users")), patient))["Rename"]
	args := json.RawMessage(`[1, "` + strings.Repeat("a", 300<<10) + `"]`)
	staysSmall(t, func() {
		for range 50 {
			must(collect(rename.Call(t.Context(), args, nil)))
		}
	})
}

func TestWaitingCallsHoldNoReadBuffers(t *testing.T) {
	for _, where := range []string{"handler", "guarded handler", "attempt interceptor"} {
		t.Run(where, func(t *testing.T) {
			impl, waiting, release := workingUsers(), make(chan struct{}), make(chan struct{})
			wait := func() { waiting <- struct{}{}; <-release }
			impl.Rename = func(context.Context, int64, string) error { wait(); return nil }
			var provider rpc.ServerConfig
			var consumer rpc.ClientConfig
			switch where {
			case "guarded handler":
				provider.Guard = must(guard.New(guard.Config{}))
			case "attempt interceptor":
				impl.Rename = func(context.Context, int64, string) error { return nil }
				consumer.AttemptInterceptors = []rpc.Interceptor{func(ctx context.Context, c rpc.Call, next func(context.Context) error) error {
					if strings.HasSuffix(c.Method, "Rename") {
						defer wait()
					}
					return next(ctx)
				}}
			}
			srv, _ := serveTCP(t, provider, impl)
			consumer.Registry = registry.Static(srv.Addr().String())
			users := bindTCP(t, consumer, patient)
			var callers sync.WaitGroup
			staysSmall(t, func() {
				for range 100 {
					callers.Go(func() { is(t, users.Rename(t.Context(), 1, "x"), nil) })
					<-waiting
					for range 3 { // enough to fill a read buffer
						must(users.Echo(t.Context(), make([]byte, 100<<10)))
					}
				}
			})
			close(release)
			callers.Wait()
		})
	}
}
