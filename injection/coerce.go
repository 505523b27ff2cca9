package injection

import (
	"math"
	"strconv"

	lua "github.com/yuin/gopher-lua"
)

func typeName(v lua.LValue) string {
	if isNumber(v) {
		return "number"
	}
	return v.Type().String()
}

// toString is Lua's tostring, without addresses.
func toString(v lua.LValue) string {
	switch v := v.(type) {
	case *lua.LFunction:
		return "function"
	case lua.LNumber:
		if isExact(v) {
			return strconv.FormatInt(int64(v), 10)
		}
		return strconv.FormatFloat(float64(v), 'g', -1, 64)
	}
	return v.String()
}

// text returns a string, or a number as one.
func (m *machine) text(v lua.LValue) string {
	if s, ok := v.(lua.LString); ok {
		return string(s)
	}
	if !isNumber(v) {
		m.fail("expected a string, got %s", typeName(v))
	}
	m.spend(4)
	return toString(v)
}

func (m *machine) table(v lua.LValue) *table {
	t, ok := v.(*table)
	if !ok {
		m.fail("expected a table, got %s", typeName(v))
	}
	return t
}

// integer returns a position or a count, clamped so that sums of two cannot overflow.
func (m *machine) integer(v lua.LValue) int {
	f := m.float(v)
	if math.IsNaN(f) {
		m.fail("expected an integer, got NaN")
	}
	const limit = math.MaxInt / 4
	return int(max(-limit, min(limit, f)))
}

func (m *machine) integerOr(v lua.LValue, absent int) int {
	if v == lua.LNil {
		return absent
	}
	return m.integer(v)
}
