package injection_test

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

// show joins a script's results with commas.
func show(script string) string {
	return `local function f(...) ` + script + ` end
		local function show(...)
			local out = {}
			for i = 1, select("#", ...) do out[i] = tostring((select(i, ...))) end
			return table.concat(out, ",")
		end
		return show(f())`
}

func TestLanguage(t *testing.T) {
	for script, want := range map[string]string{
		`local a, b = 1, 2 a, b = b, a return a, b`:                                                                                     "2,1",
		`local function g(x) x = x + 1 x = x .. x return x end return g(1)`:                                                             "22",
		`local t, i = {}, 1 i, t[i] = 2, 5 return t[1], t[2]`:                                                                           "5,nil",
		`local n = 0 local function g() n = n + 1 end pcall(error) g() return n`:                                                        "1",
		`local n = 0 local _, e = pcall(function() n = 1 error({code=3}) end) return n, e.code`:                                         "1,3",
		`return pcall(pcall, error, "x", 0)`:                                                                                            "true,false,x",
		`return pcall(function() return (nil).x end)`:                                                                                   `false,script:1: cannot read the field "x" of nil`,
		`local o = {n=1, p={}} function o:add(k) return self.n + k end function o.p.q() return 4 end return o:add(2), o.p.q()`:          "3,4",
		`local function g(n) if n < 2 then return n end return g(n-1) + g(n-2) end return g(10)`:                                        "55",
		`local arg = 1 return (function(...) return arg, ... end)(2, 3)`:                                                                "1,2,3",
		`local t = {} for i = 1, 3 do t[i] = function() return i end end return t[1](), t[3]()`:                                         "1,3",
		`local i = 0 repeat local j = i i = i + 1 until j >= 2 return i`:                                                                "3",
		`local s = 0 for i = 1, 4 do if i % 2 == 0 then goto on end s = s + i ::on:: end return s`:                                      "4",
		`local s = "" for k in next, {a=1, b=2} do s = s .. k end return s`:                                                             "ab",
		`local t, n = {1, 2, 3, x=4, [9]=5}, 0 for k, v in pairs(t) do t[k] = nil n = n + v end return n, next(t)`:                      "15,nil,nil",
		`local t = {} t[3] = 3 t[2] = 2 t[1] = 1 return #t, unpack(t)`:                                                                  "3,1,2,3",
		`local t = {1, 2, 3, 4, 5, 6, x=0, 7, unpack({8, 9})} return #t, t[7], #{nil}, #{1, nil, 3}`:                                    "9,7,0,3",
		`return #{` + strings.Repeat("1,", 10000) + `}`:                                                                                 "10000",
		`local t = {3, 1} table.insert(t, 2) table.insert(t, 1, 4) table.sort(t) return table.remove(t, 1), table.remove(t), unpack(t)`: "1,4,2,3",
		`local t = {"a", "c", "b"} table.sort(t, function(a, b) return a > b end) return table.concat(t, "-")`:                          "c-b-a",
		`local s = 0 for i, v in ipairs({5, 6, nil, 7}) do s = s + i * v end return s`:                                                  "17",
		`return -7 % 3, 7 % -3, 2^10, 7 / 2, "3" + 1, 010, 0x10, 1 / 0, 0 / 0 == 0 / 0`:                                                 "2,-2,1024,3.5,4,10,16,+Inf,false",
		`return tonumber(" 12 "), tonumber("z", 36), tonumber("nan"), tonumber({}), select(-1, 1, 2)`:                                   "12,35,nil,nil,2",
		`return math.floor(-1.5), math.max(1, 3, 2), math.min(2, 1), math.abs(-2), math.sqrt(9), math.modf(1.5)`:                        "-2,3,1,2,3,1,0.5",
		`return ("héllo"):upper(), ("abc"):sub(-2), ("abc"):sub(5), ("ab"):reverse(), string.char(65), ("abc"):byte()`:                  "HéLLO,bc,,ba,A,97",
		`return ("%5.1f|%-3d|%s|%q|%x|%%"):format(1.25, 7, nil, "a", 255)`:                                                              `  1.2|7  |nil|"a"|ff|%`,
		`return ("a.b"):find(".", 1, true)`:                                                                                             "2,2",
		`return ("k = (a(b))c"):match("^(%w+)%s*=%s*(%b())()")`:                                                                         "k,(a(b)),11",
		`return ("THE (quick) fox"):gsub("%f[%a]%a+", "<%0>")`:                                                                          "<THE> (<quick>) <fox>,3",
		`return ("abc"):gsub("", "-")`:                                                                                                  "-a-b-c-,4",
		`return ("$a $b"):gsub("%$(%w)", {a=1})`:                                                                                        "1 $b,2",
		`return ("ab ab"):gsub("(a)(b)", function(a, b) return b .. a end, 1)`:                                                          "ba ab,1",
		`return ([[say "hi" x]]):match([[(["'])(.-)%1]])`:                                                                               `",hi`,
		`local s = "" for k, v in ("a=1, b=2"):gmatch("(%w+)=(%w+)") do s = s .. v .. k end return s`:                                   "1a2b",
	} {
		expect(t, show(script), 0, want)
	}
}

func TestWideIntegers(t *testing.T) {
	const id = int64(1<<53 + 1)
	for script, want := range map[string]string{
		`return args[1], "#" .. args[1], type(args[1]), -args[1]`:                                         "9007199254740993,#9007199254740993,number,-9007199254740993",
		`return args[1] == 9007199254740993, args[1] == 9007199254740992, args[1] > 2^53, args[1] <= 1.5`: "true,false,true,false",
		`return ({[9007199254740993]=1})[args[1]], ({[args[1]]=1})[args[1] - 1]`:                          "1,nil",
		`return ("%d %x"):format(args[1], args[1]), tonumber("9007199254740993") == args[1]`:              "9007199254740993 20000000000001,true",
		`return (args[1] - args[1] % 1000) / 1000, math.floor(args[1]), math.max(1, args[1])`:             "9007199254740,9007199254740993,9007199254740993",
		`return 9007199254740991 + 2, 3^39, 1e18 + 1, 0xffffffffffffffff, -9223372036854775808`:           "9007199254740993,4052555153018976267,1000000000000000001,18446744073709551615,-9223372036854775808",
	} {
		expect(t, show(script), id, want)
	}
	for script, want := range map[string]string{
		"return args[1] / 2":         "would round",
		"return args[1] * 0.5":       "would round",
		"return args[1] * args[1]":   "64 bits",
		"return 9007199254740993.5":  "too large",
		"return 9223372036854775808": "9223372036854775808",
	} {
		_, err := eval[int64](script, id, nil)
		expectError(t, script, err, want)
	}
	_, err := eval[float64]("return args[1]", id, nil)
	expectError(t, "as a float", err, "would round")
}

func TestIntegerArithmeticIsExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		a, b := random.Int64()>>(1+random.IntN(20))-1<<50, random.Int64()>>(1+random.IntN(62))+1
		rest := new(big.Int).Mod(big.NewInt(a), big.NewInt(b)).Int64()
		expect(t, "local a, b = unpack(args[1]) return {a + b, a - b, a % b}", []int64{a, b}, []int64{a + b, a - b, rest})
	}
}

func TestPatternsAgreeWithGopherLua(t *testing.T) {
	reference := lua.NewState()
	defer reference.Close()
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 300 {
		subject, pattern := "", pick("", "^")
		for range 1 + random.IntN(4) {
			subject += pick("a", "ab", "1", " ", "B.", "aa")
			item := pick("a", "b", ".", "%a", "%D", "%s", "%p", "[a-b1]", "[^a%d]") + pick("", "", "*", "+", "-", "?")
			pattern += pick(item, "("+item+")")
		}
		script := show(`return ("` + subject + `"):find("` + pattern + pick("", "$") + `")`)
		if err := reference.DoString(script); err != nil {
			t.Fatal(err)
		}
		expect(t, script, 0, reference.Get(-1).String())
		reference.Pop(1)
	}
}
