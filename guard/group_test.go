package guard_test

import (
	"testing"

	"github.com/seawall/seawall/guard"
)

func member(raw string) guard.Request { return guard.Request{Resource: "GET /api/", Raw: raw} }

func TestAGroupsFirstMemberDecidesNothing(t *testing.T) {
	t.Run("entry points", func(t *testing.T) {
		g := newGuard(t, `resource: db, rate: 1/h, entry: "GET /api/orders/*"`)
		for _, c := range []struct {
			raw  string
			want int
		}{{"GET /api/users/1", 3}, {"GET /api/orders/1", 1}, {"GET /api/users/2", 3}} {
			e := g.hold(t.Context(), member(c.raw), 1)
			equal(t, "under "+c.raw, g.passes(e[0].Context(t.Context()), "db", 3), c.want)
			finish(e)
		}
	})
	t.Run("rules", func(t *testing.T) {
		g := newGuard(t, `resource: "*.zip", rate: 1/h`)
		equal(t, "a member with a rule", g.admits(t.Context(), member("GET /api/a.zip"), 3), 1)
		equal(t, "the group itself", g.admits(t.Context(), member(""), 3), 3)
	})
}

func TestMembersOfAGroupDoNotAllocate(t *testing.T) {
	g := newGuard(t, `resource: "GET /api/*", concurrency: 1`)
	equal(t, "allocations", testing.AllocsPerRun(100, func() {
		g.Group("GET /api/a")
		g.admits(t.Context(), member("GET /api/a"), 1)
	}), 0)
}
