package rpc_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seawall/seawall/rpc/internal/shop"
	"github.com/seawall/seawall/status"
)

func items[T any](values ...T) iter.Seq2[T, error] { return itemsThen(nil, values...) }

func itemsThen[T any](err error, values ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, v := range values {
			if !yield(v, nil) {
				return
			}
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

func collect[T any](stream iter.Seq2[T, error]) (all []T, _ error) {
	for item, err := range stream {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}

func TestStreamsInEachDirection(t *testing.T) {
	inEachForm(t, func(w *world) {
		users := w.users(1, "*", "")
		count := users.Count(w.ctx, 3)
		equal(w, "calls before the range", w.calls(), 0)
		for range 2 {
			equal(w, "Count", fmt.Sprint(must(collect(count))), "[0 1 2]")
		}
		equal(w, "an empty Count", len(must(collect(users.Count(w.ctx, 0)))), 0)
		equal(w, "Store", must(users.Store(w.ctx, "a", items([]byte{1}, nil, make([]byte, 3<<20), []byte{2}))), 3<<20+2)
		equal(w, "a nil Store", must(users.Store(w.ctx, "a", nil)), 0)
		long := string(bytes.Repeat([]byte("A"), 2<<20))
		equal(w, "Chat", fmt.Sprint(must(collect(users.Chat(w.ctx, items("a", long, "b"))))) == "[A "+long+" B]", true)
	})
}

func TestAStreamsErrorFollowsItsItemsAndIsNotRetried(t *testing.T) {
	inEachForm(t, func(w *world) {
		w.impl.Count = func(context.Context, int) iter.Seq2[int, error] { return itemsThen(errDeclared, 1, 2) }
		got, err := collect(w.users(2, "*", "").Count(w.ctx, 0))
		equal(w, "items", fmt.Sprint(got), "[1 2]")
		is(w, err, errDeclared)
		equal(w, "runs", w.calls(), 1)
	})
}

func TestAStreamFailsOverBeforeItsFirstItem(t *testing.T) {
	inEachForm(t, func(w *world) {
		users := w.users(3, "*", "balance=round-robin")
		must(users.Get(w.ctx, 1))
		w.providers[0].Fail(errBroken)
		w.providers[1].Freeze()
		for range 3 {
			equal(w, "items", len(must(collect(users.Count(w.ctx, 3)))), 3)
		}
	})
}

func TestTheTimeoutBoundsOnlyTheOpening(t *testing.T) {
	inEachForm(t, func(w *world) {
		w.impl.Count = func(context.Context, int) iter.Seq2[int, error] { time.Sleep(time.Minute); return items(1) }
		users := w.users(1, "*", "")
		equal(w, "items", len(must(collect(users.Count(w.ctx, 0)))), 1)
		equal(w, "wait", timed(func() { is(w, errOf(collect(users.Count(w.within(5*time.Second), 0))), context.DeadlineExceeded) }), 5*time.Second)
		time.Sleep(time.Minute)
	})
}

func TestAStalledReaderHoldsTheProviderBackAndLeavingCancelsIt(t *testing.T) {
	inEachForm(t, func(w *world) {
		var sent atomic.Int64
		ended := make(chan error, 1)
		w.impl.Chat = func(ctx context.Context, _ iter.Seq2[string, error]) iter.Seq2[string, error] {
			return func(yield func(string, error) bool) {
				for line := string(make([]byte, 10<<10)); yield(line, nil); {
					sent.Add(10 << 10)
				}
				<-ctx.Done()
				ended <- ctx.Err()
			}
		}
		users := w.users(1, "Chat", "max-concurrent=1")
		read := int64(0)
		for line := range users.Chat(w.ctx, nil) {
			if read += int64(len(line)); read > 5<<20 {
				time.Sleep(time.Minute)
				between(w, "bytes ahead of the reader", sent.Load()-read, 0, 17<<20)
				must(users.Get(w.ctx, 1))
				is(w, errOf(collect(users.Chat(w.ctx, nil))), status.ErrLimited)
				break
			}
		}
		is(w, <-ended, context.Canceled)
	})
}

func TestABrokenInputIsNeverTakenForAWholeOne(t *testing.T) {
	inEachForm(t, func(w *world) {
		seen := make(chan error, 1)
		store := w.impl.Store
		w.impl.Store = func(ctx context.Context, name string, parts iter.Seq2[[]byte, error]) (int, error) {
			_, err := store(ctx, name, parts)
			seen <- err
			return 0, err
		}
		w.server.MaxMessage = 1 << 10
		users := w.users(1, "*", "")
		for _, broken := range []error{errBroken, io.EOF} {
			is(w, errOf(users.Store(w.ctx, "", itemsThen(broken, []byte{1}))), broken)
			is(w, <-seen, context.Canceled)
			is(w, errOf(collect(users.Chat(w.ctx, itemsThen(broken, "a")))), broken)
		}
		says(w, errOf(users.Store(w.ctx, "", func(func([]byte, error) bool) { panic("boom") })), "panicked: boom")
		is(w, <-seen, context.Canceled)
		says(w, errOf(users.Store(w.ctx, "", items(make([]byte, 2<<10)))), "too large")
		says(w, <-seen, "too large")
	})
}

func TestAProviderThatAnswersEarlyStopsTheInput(t *testing.T) {
	inEachForm(t, func(w *world) {
		w.impl.Store = func(_ context.Context, _ string, parts iter.Seq2[[]byte, error]) (int, error) {
			for range parts {
				break
			}
			return 0, shop.ErrNoUser
		}
		stopped := false
		_, err := w.users(1, "*", "").Store(w.ctx, "", func(yield func([]byte, error) bool) {
			for yield(make([]byte, 1<<10), nil) {
			}
			stopped = true
		})
		is(w, err, shop.ErrNoUser)
		equal(w, "the input stopped", stopped, true)
	})
}

func TestDrainingGivesStreamsABoundedTime(t *testing.T) {
	inEachForm(t, func(w *world) {
		w.server.DrainTimeout = 3 * time.Second
		w.impl.Count = func(context.Context, int) iter.Seq2[int, error] {
			return func(yield func(int, error) bool) {
				for yield(1, nil) {
					time.Sleep(700 * time.Millisecond)
				}
			}
		}
		users := w.users(1, "*", "")
		go func() {
			got, err := collect(users.Count(w.ctx, 0))
			equal(w, "items", len(got), 5)
			fails(w, err, status.Unavailable, false)
		}()
		synctest.Wait()
		equal(w, "drain", timed(w.providers[0].Stop), 3*time.Second)
		time.Sleep(time.Second)
	})
}

func TestIdleStreamsLeaveRoomForCalls(t *testing.T) {
	inWorld(t, func(w *world) {
		w.server.MaxMemory = 8 << 20
		users := w.users(1, "*", "")
		together(9, func(i int) {
			if i == 0 {
				time.Sleep(time.Second)
				must(users.Echo(w.ctx, make([]byte, 1<<20)))
				return
			}
			must(users.Store(w.ctx, "", func(yield func([]byte, error) bool) {
				for n := 0; n < 100 && yield(make([]byte, 16<<10), nil); n++ {
				}
				time.Sleep(time.Minute)
			}))
		})
	})
}
