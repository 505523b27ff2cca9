package codegen

import (
	"go/token"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// scope hands out identifiers that collide with nothing.
type scope struct {
	outside func(name string) bool // names that are in use already; may be nil
	given   map[string]bool
}

func newScope(outside func(string) bool, reserved ...string) *scope {
	s := &scope{outside: outside, given: map[string]bool{}}
	for _, name := range reserved {
		s.given[name] = true
	}
	return s
}

// pick returns want, with a number after it if it is taken.
func (s *scope) pick(want string) string {
	name := want
	for n := 2; s.given[name] || token.IsKeyword(name) || s.outside != nil && s.outside(name); n++ {
		name = want + strconv.Itoa(n)
	}
	s.given[name] = true
	return name
}

func upperFirst(name string) string {
	r, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(r)) + name[size:]
}

// lowerFirst lowers the first word, so that HTTPProxy becomes httpProxy.
func lowerFirst(name string) string {
	runes := []rune(name)
	for i, r := range runes {
		if !unicode.IsUpper(r) || i > 0 && i+1 < len(runes) && unicode.IsLower(runes[i+1]) {
			break
		}
		runes[i] = unicode.ToLower(r)
	}
	return string(runes)
}

// fieldName is the exported field that carries a parameter.
func fieldName(param string) string {
	switch param {
	case "id", "ip", "url", "uri", "uuid":
		return strings.ToUpper(param)
	case "ids":
		return "IDs"
	}
	if name := upperFirst(param); token.IsExported(name) {
		return name
	}
	return "Arg" + param
}
