package rpc_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/internal/shop"
	"github.com/seawall/seawall/rpc/rpctest"
)

// numberReplies makes Get answer with the count of its runs, after a pause that the first sets.
func (w *world) numberReplies(firstTakes time.Duration) {
	var runs atomic.Int64
	w.impl.Get = func(context.Context, int64) (*shop.User, error) {
		run := runs.Add(1)
		if run == 1 {
			time.Sleep(firstTakes)
		}
		return &shop.User{ID: run}, nil
	}
}

func TestTheCacheKeepsPrivateCopiesForItsTime(t *testing.T) {
	inEachForm(t, func(w *world) {
		w.numberReplies(0)
		users := w.users(1, "Get", "cache=1m")
		must(users.Get(w.ctx, 1)).ID = 99
		user, info, _ := w.get(users)
		equal(w, "cached ID", user.ID, 1)
		equal(w, "attempts", info.Attempts(), 0)
		equal(w, "degraded", info.Degraded(), false)
		equal(w, "fresh", must(users.Get(rpc.Fresh(w.ctx), 1)).ID, 2)
		equal(w, "after fresh", must(users.Get(w.ctx, 1)).ID, 2)
		time.Sleep(time.Minute + 1)
		equal(w, "expired", must(users.Get(w.ctx, 1)).ID, 3)
	})
}

func TestTheCacheKeepsUsersMethodsAndArgumentsApart(t *testing.T) {
	for policy, runs := range map[string]int{"": 5, "cache-vary=user": 4, "cache-vary=none": 3} {
		inEachForm(t, func(w *world) {
			w.serve(1)
			users := w.bind(rpc.WithPolicy("Get", "cache=1m "+policy), rpc.WithPolicy("Sum", "cache=1m"))
			for i := range 2 {
				ctx := rpc.WithMetadata(rpc.WithMetadata(w.ctx, "traceparent", fmt.Sprint(i)), "X-Request-ID", fmt.Sprint(i))
				must(users.Get(ctx, 1))
				must(users.Get(ctx, 2))
				must(users.Sum(ctx, 1))
				must(users.Get(rpc.WithMetadata(ctx, "user", "7"), 1))
				must(users.Get(rpc.WithMetadata(ctx, "locale", "fr"), 1))
			}
			equal(w, "runs with "+policy, w.calls(), runs)
		})
	}
}

func TestAnInheritedCacheLeavesWritesAlone(t *testing.T) {
	inEachForm(t, func(w *world) {
		users := w.users(1, "*", "cache=1m injection='return nil'")
		for range 2 {
			is(w, users.Rename(w.ctx, 1, ""), nil)
		}
		equal(w, "runs", w.calls(), 2)
		w.failAll()
		says(w, users.Rename(w.ctx, 1, ""), "database")
	})
}

func TestASharedExecutionSurvivesItsFirstCaller(t *testing.T) {
	inEachForm(t, func(w *world) {
		w.numberReplies(100 * time.Millisecond)
		users := w.users(1, "Get", "cache=1m")
		go func() { is(w, errOf(users.Get(w.within(time.Millisecond), 1)), context.DeadlineExceeded) }()
		synctest.Wait()
		together(50, func(int) { equal(w, "ID", must(users.Get(w.ctx, 1)).ID, 1) })
		equal(w, "runs", w.calls(), 1)
	})
}

func TestAReplyInFlightCannotUndoForgetOrFresh(t *testing.T) {
	for _, fresh := range []bool{false, true} {
		inEachForm(t, func(w *world) {
			w.numberReplies(100 * time.Millisecond)
			users := w.users(1, "Get", "cache=1m")
			go func() { equal(w, "the early ID", must(users.Get(w.ctx, 1)).ID, 1) }()
			time.Sleep(10 * time.Millisecond)
			ctx := rpc.Fresh(w.ctx)
			if !fresh {
				ctx = w.ctx
				is(w, w.client.Forget("shop.Users/Get"), nil)
			}
			equal(w, "the next ID", must(users.Get(ctx, 1)).ID, 2)
			time.Sleep(time.Second)
			equal(w, "the cached ID", must(users.Get(w.ctx, 1)).ID, 2)
			says(w, w.client.Forget("Get"), "full name")
		})
	}
}

func TestStaleAnswersCoverAnOutageAndRealDataFollowsIt(t *testing.T) {
	inEachForm(t, func(w *world) {
		w.numberReplies(0)
		users := w.users(1, "Get", "cache=1s stale=1m injection='return {ID=-1}'")
		must(users.Get(w.ctx, 1))
		w.failAll()
		time.Sleep(30 * time.Second)
		user, info, _ := w.get(users)
		equal(w, "stale ID", user.ID, 1)
		says(w, info.Cause(), "database")
		age, _ := info.Cached()
		equal(w, "age", age, 30*time.Second)
		time.Sleep(31 * time.Second)
		equal(w, "injected ID", must(users.Get(w.ctx, 1)).ID, -1)
		w.each((*rpctest.Provider).Heal)
		equal(w, "ID after the outage", must(users.Get(w.ctx, 1)).ID, 2)
		equal(w, "degraded calls", w.status("Get").Degraded, 2)
	})
}

func TestAnAnswerEvictsTheStaleReply(t *testing.T) {
	inEachForm(t, func(w *world) {
		users := w.users(1, "Get", "stale=1m")
		must(users.Get(w.ctx, 1))
		w.providers[0].Fail(shop.ErrNoUser)
		is(w, errOf(users.Get(w.ctx, 1)), shop.ErrNoUser)
		w.failAll()
		says(w, errOf(users.Get(w.ctx, 1)), "database")
	})
}

func TestTheCacheIsBoundedInBytes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.consumer.CacheBytes = 100 << 10
		users := w.users(1, "Echo", "stale=1h")
		echo := func(i int) error { return errOf(users.Echo(w.ctx, append(make([]byte, 10<<10), byte(i)))) }
		for i := range 100 {
			is(w, echo(i), nil)
		}
		w.providers[0].Kill()
		kept := 0
		for i := range 100 {
			if echo(i) == nil {
				kept++
			}
		}
		between(w, "replies kept", kept, 1, 10)
	})
}

func TestCredentialsAddedForEachAttemptAreNeverShared(t *testing.T) {
	type userKey struct{}
	inEachForm(t, func(w *world) {
		w.consumer.AttemptInterceptors = []rpc.Interceptor{func(ctx context.Context, _ rpc.Call, next func(context.Context) error) error {
			return next(rpc.WithMetadata(ctx, "user", fmt.Sprint(ctx.Value(userKey{}))))
		}}
		users := w.users(1, "Get", "cache=1m")
		w.slowAll(time.Millisecond)
		for range 2 {
			together(5, func(i int) {
				equal(w, "name", must(users.Get(context.WithValue(w.ctx, userKey{}, i), 1)).Name, fmt.Sprint("ada", i))
			})
		}
	})
}
