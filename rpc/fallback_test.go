package rpc_test

import (
	"context"
	"testing"
	"time"

	"github.com/seawall/seawall/injection"
	"github.com/seawall/seawall/rpc"
	"github.com/seawall/seawall/rpc/internal/shop"
	"github.com/seawall/seawall/status"
)

func TestScriptsAnswerWhenNoProviderCan(t *testing.T) {
	local := rpc.WithLocal(&shop.Tagged{Get: workingUsers().Get})
	geo := rpc.WithNamespace("geo", injection.Namespace{Source: `return {home = "Oslo"}`})
	for script, want := range map[string]shop.User{
		`return {ID=args[1], name=err.code}`:         {ID: 1<<53 + 1, Name: "Unavailable"},
		`return {Name=method .. metadata.user}`:      {Name: "shop.Users/Get7"},
		`return {Name=geo.home}`:                     {Name: "Oslo"},
		`local`:                                      {ID: 1<<53 + 1, Name: "ada7"},
		`return true;`:                               {ID: 1<<53 + 1, Name: "ada7"},
		`local u = call_local(); u.ID = 0; return u`: {Name: "ada7"},
	} {
		inEachForm(t, func(w *world) {
			users := w.bind(local, geo, rpc.WithPolicy("Get", "namespaces=geo injection='"+script+"'"))
			equal(w, script, *must(users.Get(rpc.WithMetadata(w.ctx, "user", "7"), 1<<53+1)), want)
		})
	}
}

func TestAFailedScriptJoinsTheCallsError(t *testing.T) {
	inEachForm(t, func(w *world) {
		_, info, err := w.get(w.bind(rpc.WithPolicy("Get", "injection='error([[no luck ]] .. args[1])'")))
		is(w, err, status.ErrNoProvider)
		fails(w, err, status.Unavailable, true)
		says(w, err, "no luck 1")
		equal(w, "degraded", info.Degraded(), false)
	})
}

func TestAPublishedScriptOutlivesItsProviders(t *testing.T) {
	inEachForm(t, func(w *world) {
		w.serve(1, rpc.WithPolicy("Get", "injection='return {ID=-1}'"))
		users := w.bind()
		must(users.Sum(w.ctx)) // Get itself has not been called yet
		w.providers[0].Stop()
		equal(w, "ID", must(users.Get(w.ctx, 1)).ID, -1)
	})
}

func TestLocalDoesNotRepeatAWriteThatMayHaveRun(t *testing.T) {
	inEachForm(t, func(w *world) {
		runs := 0
		w.serve(1)
		users := w.bind(rpc.WithPolicy("Rename", "injection=local"),
			rpc.WithLocal(&shop.Tagged{Rename: func(context.Context, int64, string) error { runs++; return nil }}))
		w.failAll()
		says(w, users.Rename(w.ctx, 1, ""), "database")
		equal(w, "local runs after a failure", runs, 0)
		w.providers[0].Stop()
		is(w, users.Rename(w.ctx, 1, ""), nil)
		equal(w, "local runs with no provider", runs, 1)
	})
}

func TestLocalGivesItsAnswersAndGetsAShortGrace(t *testing.T) {
	inEachForm(t, func(w *world) {
		local := workingUsers()
		local.Echo = func(ctx context.Context, _ []byte) ([]byte, error) { <-ctx.Done(); return nil, ctx.Err() }
		users := w.bind(rpc.WithLocal(local), rpc.WithPolicy("Get", "injection=local"), rpc.WithPolicy("Echo", "injection=local"))
		_, err := users.Get(w.ctx, -1)
		is(w, err, shop.ErrNoUser)
		fails(w, err, status.NotFound, false)
		equal(w, "grace", timed(func() { is(w, errOf(users.Echo(w.within(-1), nil)), context.DeadlineExceeded) }), 50*time.Millisecond)
	})
}
