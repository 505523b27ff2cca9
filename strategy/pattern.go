package strategy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Pattern matches resource names. Each * stands for any text, slashes and spaces included, and \*
// for a star itself. Everything else, letter case too, must be equal.
type Pattern struct{ parts []string }

// NewPattern compiles a rule's Resource or Entry.
func NewPattern(text string) Pattern {
	var parts []string
	var part strings.Builder
	for i := 0; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], `\*`):
			part.WriteByte('*')
			i++
		case text[i] == '*':
			parts = append(parts, part.String())
			part.Reset()
		default:
			part.WriteByte(text[i])
		}
	}
	return Pattern{append(parts, part.String())}
}

// Literal returns the one name that p matches, or false if p has a wildcard.
func (p Pattern) Literal() (string, bool) {
	if len(p.parts) != 1 {
		return "", false
	}
	return p.parts[0], true
}

// Matches reports whether name fits p. It never backtracks or allocates.
func (p Pattern) Matches(name string) bool {
	last := len(p.parts) - 1
	if last <= 0 {
		return last == 0 && name == p.parts[0]
	}
	name, ok := strings.CutPrefix(name, p.parts[0])
	for i := 1; ok && i < last; i++ {
		_, name, ok = strings.Cut(name, p.parts[i])
	}
	return ok && strings.HasSuffix(name, p.parts[last])
}

// Compile returns m ready for use. It gives nil, which matches everything, for the zero Match, and
// cannot fail for rules that are valid.
func (m Match) Compile() (*Matcher, error) {
	if m.IsZero() {
		return nil, nil
	}
	c := &Matcher{exact: make(map[string]struct{}, len(m.Exact)), prefix: slices.Clone(m.Prefix)}
	for _, value := range m.Exact {
		c.exact[value] = struct{}{}
	}
	for _, source := range m.Regex {
		re, err := regexp.Compile(source)
		if err != nil {
			return nil, fmt.Errorf("regex: %w", err)
		}
		re.Longest()
		c.regex = append(c.regex, re)
	}
	return c, nil
}

// Matches reports whether the rule limits this value.
func (m *Matcher) Matches(value string) bool {
	if m == nil {
		return true
	}
	if _, ok := m.exact[value]; ok {
		return true
	}
	return slices.ContainsFunc(m.prefix, func(p string) bool { return strings.HasPrefix(value, p) }) ||
		slices.ContainsFunc(m.regex, func(re *regexp.Regexp) bool {
			at := re.FindStringIndex(value)
			return at != nil && at[0] == 0 && at[1] == len(value)
		})
}
