package injection_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/seawall/seawall/injection"
)

func FuzzValues(f *testing.F) {
	type record struct {
		Signed   int64 `json:"signed"`
		Unsigned uint64
		Float    float64
		Text     string
		Bytes    []byte
		ByID     map[int64]uint64
		ByName   map[string]*record
		List     []*record `json:"list"`
	}
	f.Add(int64(0), uint64(0), 0.0, "")
	f.Add(int64(math.MinInt64), uint64(math.MaxUint64), math.Inf(1), "\xff\x00")
	f.Add(int64(1<<53+1), uint64(1<<53), 1e18, "9007199254740993")
	f.Add(int64(67000000), uint64(1), math.Copysign(0, -1), "signed")
	sig, _ := method[record](record{})
	s := must(injection.Compile("return args[1]", sig, nil))
	f.Fuzz(func(t *testing.T, i int64, u uint64, x float64, text string) {
		if math.IsNaN(x) || len(text) > 1<<16 {
			t.Skip()
		}
		inner := record{Signed: i, Unsigned: u, Float: x, Text: text, Bytes: []byte("." + text)}
		want := inner
		want.ByID = map[int64]uint64{i: u, i + 1: 1, int64(u): 2}
		want.ByName = map[string]*record{text: &inner, text + ".": nil}
		want.List = []*record{nil, &inner, nil}
		_, call := method[record](want)
		got, err := answer[record](t.Context(), s, call)
		if err != nil || !reflect.DeepEqual(got, want) || math.Signbit(got.Float) != math.Signbit(x) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	})
}

func FuzzScripts(f *testing.F) {
	for _, script := range []string{
		"return null;",
		"return {ID=args[1].id + 1, Name=err.code .. method .. metadata.user}",
		`return (args[1].Name:gsub("(%a)[^%d]-%f[%W]%b()", "%1%%"))`,
		`return ("%5.2f %q %d"):format(1 / 3, "a", 2^63)`,
		"local t = {3, 1, nil, x=2} table.insert(t, 1, 0) table.sort(t, function() table.remove(t) end) return t",
		"local function f(...) return select('#', ...), ... end for k, v in pairs(args) do return {pcall(f, k, v)} end",
		"local a, b = 1, {} repeat a, b[a] = a + 1, -a until a > 3 goto z ::z:: return b",
		"local t = {} t[1] = t return t",
	} {
		f.Add(script)
	}
	sig, call := method[any](user{ID: 1<<53 + 1, Name: "fanly (x)"})
	f.Fuzz(func(t *testing.T, script string) {
		s, err := injection.Compile(script, sig, nil)
		if err == nil {
			if err := injection.Check(script); err != nil {
				t.Fatalf("it compiles, but Check says: %v", err)
			}
			_, err = answer[any](t.Context(), s, call)
		}
		if err != nil && strings.Contains(err.Error(), "runtime error: ") && !strings.Contains(script, "runtime") {
			t.Fatal(err)
		}
	})
}
