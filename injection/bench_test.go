package injection_test

import (
	"context"
	"testing"

	"github.com/seawall/seawall/injection"
)

func benchmark[R, A any](b *testing.B, name, script string, arg A) {
	b.Run(name, func(b *testing.B) {
		sig, call := method[R](arg)
		s := must(injection.Compile(script, sig, namespaces{"ns": {Source: "return {guest=function(id) return {ID=id} end}"}}))
		b.ReportAllocs()
		for b.Loop() {
			_, _ = s.Run(context.Background(), call) // two of the scripts are meant to fail
		}
	})
}

func BenchmarkRun(b *testing.B) {
	benchmark[user](b, "constant", `return {Name="fanly", Age=18}`, 7)
	benchmark[user](b, "typical", `return {ID=args[1], Name=err.code}`, 7000)
	benchmark[user](b, "from-a-struct", `return {Name=args[1].Name, Age=args[1].Age}`, user{Name: "fanly", Age: 18})
	benchmark[user](b, "metadata", `return {Name="guest " .. metadata.user}`, 7)
	benchmark[user](b, "namespace", `return ns.guest(args[1])`, 7)
	benchmark[[]user](b, "1000-structs", `return args[1]`, make([]user, 1000))
	benchmark[user](b, "error", `error(err.code)`, 7)
	benchmark[user](b, "endless", `while true do end`, 7)
}
