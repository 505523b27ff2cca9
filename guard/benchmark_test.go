package guard_test

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/seawall/seawall/guard"
)

const admission = "resource: r, rate: 1000000000/s, concurrency: 1000, policy: breaker=auto"

func benchmark(b *testing.B, g fixture, call func(i int) (context.Context, string)) {
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			ctx, resource := call(i)
			_ = g.Do(ctx, resource, succeed)
		}
	})
}

func BenchmarkDo(b *testing.B) {
	ctx := guard.WithValue(b.Context(), "u", "alice")
	for _, c := range [][2]string{
		{"admission", admission},
		{"shared", `resource: "*", shared: true, rate: 1000000000/s, concurrency: 1000, policy: breaker=auto`},
		{"hot", `resource: r, rate: 1000000000/s, per: "value:u"`},
		{"refused", "resource: r, rate: 1/h"},
	} {
		b.Run(c[0], func(b *testing.B) {
			benchmark(b, newGuard(b, c[1]), func(int) (context.Context, string) { return ctx, "r" })
		})
	}
}

// With -benchtime 10000000x this shows the memory that ten million distinct values leave.
func BenchmarkFlood(b *testing.B) {
	flood := func(name, rule string, call func(i int) (context.Context, string)) {
		b.Run(name, func(b *testing.B) {
			g := newGuard(b, rule)
			benchmark(b, g, call)
			b.ReportMetric(float64(heapMiB()), "MiB")
			runtime.KeepAlive(g)
		})
	}
	ctx, padding := b.Context(), strings.Repeat("x", 100)
	flood("values", `resource: r, rate: 1/h, per: "value:u"`, func(i int) (context.Context, string) {
		return guard.WithValue(ctx, "u", padding+strconv.Itoa(i)), "r"
	})
	flood("names", `resource: "GET /*", rate: 1/h`, func(i int) (context.Context, string) {
		return ctx, "GET /" + strconv.Itoa(i)
	})
}

func BenchmarkRules(b *testing.B) {
	for _, n := range []int{10, 10_000} {
		rules := []string{admission}
		for i := range n / 2 {
			rules = append(rules, fmt.Sprintf("resource: r%d, rate: 5/s", i), fmt.Sprintf(`resource: "GET /%d/*", rate: 5/s`, i))
		}
		g, ctx := newGuard(b, rules...), b.Context()
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			benchmark(b, g, func(int) (context.Context, string) { return ctx, "r" })
		})
		b.Run(fmt.Sprint(n, "/new names"), func(b *testing.B) {
			benchmark(b, g, func(i int) (context.Context, string) { return ctx, "GET /1/" + strconv.Itoa(i) })
		})
	}
}
