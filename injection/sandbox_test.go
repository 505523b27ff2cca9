package injection_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/seawall/seawall/injection"
)

func TestNothingOutsideIsReachable(t *testing.T) {
	for _, name := range strings.Fields(`dofile loadfile load loadstring require module getfenv setfenv print _printregs
		newproxy collectgarbage io os debug package coroutine channel _G getmetatable setmetatable rawset arg`) {
		_, err := eval[any]("return "+name, 0, nil)
		expectError(t, name, err, "unknown global")
	}
	expect(t, `return (math.randomseed or string.dump or ("").__index or {1})[1]`, 0, 1)
}

func TestLibrariesAreReadOnly(t *testing.T) {
	for _, script := range []string{
		"math.x = 1", "string.rep = nil", "local t = table t[1] = 1", "table.insert(math, 1)", "function string.f() end",
	} {
		_, err := eval[any](script, 0, nil)
		expectError(t, script, err, "read-only")
	}
	_, err := eval[any](`("").x = 1`, 0, nil)
	expectError(t, "a string's field", err, "expected a table")
}

func TestCallsShareNothing(t *testing.T) {
	shared := []any{0}
	sig, call := method[[]int]([]int{0})
	s := must(injection.Compile(`
		local function bump(t, k) t[k] = (t[k] or 0) + 1 return t[k] end
		return {ns.count(), bump(ns, "x"), bump(ns.inner, "x"), bump(ns.shared(), 1),
			bump(args, "x"), bump(args[1], 1), bump(err, "x"), bump(metadata, "x")}`,
		sig, namespaces{"ns": {
			Source: "local n = 0 return {inner={}, count=function() n = n + 1 return n end}",
			Funcs:  map[string]injection.Func{"shared": func(context.Context, ...any) (any, error) { return shared, nil }},
		}}))
	want := string(encode([]int{1, 1, 1, 1, 1, 1, 1, 1}))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 50 {
				if got, err := s.Run(t.Context(), call); string(got) != want {
					t.Errorf("%v, %v", got, err)
				}
			}
		})
	}
	wg.Wait()
}

func TestFailedCallLeavesNothing(t *testing.T) {
	sig, _ := method[int](0)
	s := must(injection.Compile(`
		local n = 0
		local function deep(i) n = n + 1 return i > 0 and 1 + deep(i - 1) or 0 end
		if args[1] == 1 then deep(1000) end
		if args[1] == 2 then deep(3) error({}) end
		if args[1] == 3 then pcall(function() deep(3) while true do end end) end
		if args[1] == 4 then assert(pcall(deep, 1000)) end
		pcall(deep, 150)
		local before = n
		return before + deep(150)`, sig, nil))
	_, good := method[int](0)
	for i := range 20 {
		_, bad := method[int](1 + i%4)
		if _, err := s.Run(t.Context(), bad); err == nil {
			t.Error("no error from case", 1+i%4)
		}
		if got, err := answer[int](t.Context(), s, good); got != 301 {
			t.Error(got, err)
		}
	}
}

func runawayScripts() map[string]string {
	const big = `local s = ("a"):rep(2^20) `
	return map[string]string{
		`while true do end`:                                                                   "time limit",
		`::again:: goto again`:                                                                "time limit",
		`local function f() return f() end f()`:                                               "time limit",
		`return pcall(function() while true do end end)`:                                      "time limit",
		`while true do pcall(pcall, function() while true do end end) end`:                    "time limit",
		`while true do pcall(error) end`:                                                      "time limit",
		`return ("a"):rep(60):find(("a*"):rep(20) .. "b")`:                                    "time limit",
		`return ("a"):rep(200000):gsub(".-b", "")`:                                            "time limit",
		`return ("("):rep(200000):find("%b()")`:                                               "time limit",
		big + `return s:find("[" .. ("b"):rep(2^20) .. "]")`:                                  "time limit",
		big + `while true do s:find("b", 1, true) end`:                                        "time limit",
		big + `local z = s:sub(2) .. "a" while s == z do end`:                                 "time limit",
		big + `local t = {} while true do t[s] = 1 end`:                                       "time limit",
		big + `while true do tonumber(s) end`:                                                 "time limit",
		`local t = {} for i = 1, 1e4 do t[i] = -i end while 1 do table.sort(t) end`:           "time limit",
		`local t = {} while true do table.insert(t, 1, 0) end`:                                "time limit",
		`local t = {} for i = 1, 1e4 do t[-i] = 1 t[-i] = nil end while 1 do next(t) end`:     "time limit",
		`while true do local _ = 1e308 % 3e-308 end`:                                          "time limit",
		`local s = "a" while true do s = s .. s end`:                                          "memory limit",
		`return ("a"):rep(1e10)`:                                                              "memory limit",
		`return pcall(string.rep, "abcdefgh", 2^62)`:                                          "memory limit",
		big + `return ("%s"):rep(100):format(s, s, s, s, s, s, s, s, s, s, s, s, s, s, s, s)`: "limit",
		big + `return ("a"):rep(1000):gsub(".", s)`:                                           "memory limit",
		big + `local t = {} for i = 1, 1000 do t[i] = s end return table.concat(t)`:           "memory limit",
		big + `local t = {} for i = 1, 1000 do t[i] = s end return t`:                         "memory limit",
		big + `local t = {} while true do t[#t+1] = s:upper() end`:                            "memory limit",
		big + `local t = {} while true do t[#t+1] = select(2, pcall(error, s)) end`:           "memory limit",
		`local t while true do t = {t} end`:                                                   "limit",
		`local f while true do local g = f f = function() return g end end`:                   "limit",
		`local t = {} for i = 1, 60 do t = {t, t} end return t`:                               "limit",
		`local t = {} t.t = t return t`:                                                       "contains itself",
		`return ("%999999999d"):format(1)`:                                                    "bad directive",
		`return unpack({}, 1, 1e9)`:                                                           "the limit is 250",
		`local function f() return 1 + f() end return f()`:                                    "overflow",
		`local function f() ("a"):gsub(".", f) end f()`:                                       "overflow",
		`local function f(...) return f(1, ...) end f()`:                                      "limit",
		`local function f() assert(pcall(f)) end f()`:                                         "nested more than 8",
		`return ("a"):rep(500):find(("a?"):rep(500))`:                                         "too complex",
		big + `error(s)`: "aaa...",
	}
}

// The clock stands still in a bubble, so only the budget of work can stop these.
func TestRunawayScriptsAreStopped(t *testing.T) {
	sig, call := method[any](0)
	synctest.Test(t, func(t *testing.T) {
		for script, want := range runawayScripts() {
			s := must(injection.Compile("local _ = args "+script, sig, nil))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := s.Run(t.Context(), call)
			runtime.ReadMemStats(&after)
			expectError(t, script, err, want)
			if mib := (after.TotalAlloc - before.TotalAlloc) >> 20; mib > 128 {
				t.Errorf("%s allocated %d MiB", script, mib)
			}
		}
	})
}

func TestHonestWorkFits(t *testing.T) {
	expect(t, `local t = {} t[67000000] = 1 table.insert(t, 66000000, 2) return t`, 0, map[int]int{67000000: 1, 66000000: 2})
	synctest.Test(t, func(t *testing.T) {
		expect(t, `return #("ab"):rep(50000):gsub("a", "xy")`, 0, 150000)
		expect(t, `local t = {} for i = 1, 5000 do t[i] = i * 7919 % 5003 end table.sort(t) return t[1]`, 0, 1)
	})
}

func TestContextStopsOnlyLongScripts(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	sig, call := method[int](1)
	if _, err := must(injection.Compile("while args do end", sig, nil)).Run(ctx, call); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	if got, err := answer[int](ctx, must(injection.Compile("return args[1]", sig, nil)), call); got != 1 {
		t.Error(got, err)
	}
}
