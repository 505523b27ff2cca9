package telemetry_test

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"testing"

	"go.uber.org/goleak"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/status"
	"github.com/seawall/seawall/strategy"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

var (
	errNoUser = status.Define("shop.NoUser", status.NotFound, "no such user")
	errBroken = errors.New("broken \xff disk")
)

type users struct {
	_     rpc.Service                                      `rpc:"name=shop.Users"`
	Get   func(context.Context, int) (int, error)          `rpc:"readonly balance=round-robin"`
	Count func(context.Context, int) iter.Seq2[int, error] `rpc:"readonly"`
}

// newUsers has no user 0, and fails on a negative one.
func newUsers() *users {
	return &users{
		Get: func(_ context.Context, id int) (int, error) {
			switch {
			case id == 0:
				return 0, errNoUser
			case id < 0:
				return 0, errBroken
			}
			return id, nil
		},
		Count: func(context.Context, int) iter.Seq2[int, error] {
			return func(yield func(int, error) bool) { _ = yield(1, nil) && yield(0, errBroken) }
		},
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newGuard(config guard.Config, rules string) *guard.Guard {
	config.Rules, config.Logger = must(strategy.ParseRules([]byte("version: 1\nrules: ["+rules+"]"))), slog.New(slog.DiscardHandler)
	return must(guard.New(config))
}
