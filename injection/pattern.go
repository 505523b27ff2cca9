package injection

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxCaptures   = 32
	maxBacktracks = 200 // choices that are open at once
	noMatch       = -1
)

// The end of a capture that has none.
const (
	stillOpen    = -1
	positionOnly = -2
)

type span struct{ start, end int }

// matcher matches a Lua pattern by backtracking. Unlike the VM's own, it pays for every step.
type matcher struct {
	m                *machine
	subject, pattern string
	anchored         bool
	whole            span
	captures         []span
	depth            int
}

func (m *machine) newMatcher(l *lua.LState) *matcher {
	p := &matcher{m: m, subject: m.text(l.Get(1))}
	p.pattern, p.anchored = strings.CutPrefix(m.text(l.Get(2)), "^")
	return p
}

// search finds the first match at or after from.
func (p *matcher) search(from int) bool {
	for ; from <= len(p.subject); from++ {
		p.captures, p.depth = p.captures[:0], 0
		if end := p.attempt(from, p.pattern); end != noMatch {
			p.whole = span{from, end}
			return true
		}
		if p.anchored {
			break
		}
	}
	return false
}

// attempt returns where pattern, matched at the offset at, ends.
func (p *matcher) attempt(at int, pattern string) int {
	if p.depth++; p.depth > maxBacktracks {
		p.m.fail("the pattern is too complex")
	}
	end := p.sequence(at, pattern)
	p.depth--
	return end
}

func (p *matcher) sequence(at int, pattern string) int {
	for at != noMatch && pattern != "" {
		p.m.spend(1)
		switch {
		case pattern[0] == '(':
			return p.openCapture(at, pattern[1:])
		case pattern[0] == ')':
			return p.closeCapture(at, pattern[1:])
		case pattern == "$":
			if at < len(p.subject) {
				return noMatch
			}
			return at
		case strings.HasPrefix(pattern, "%b"):
			if len(pattern) < 4 {
				p.m.fail("malformed pattern: %%b needs two characters")
			}
			at, pattern = p.balanced(at, pattern[2], pattern[3]), pattern[4:]
		case strings.HasPrefix(pattern, "%f["):
			set := p.class(pattern[2:])
			at, pattern = p.frontier(at, set), pattern[2+len(set):]
		case len(pattern) > 1 && pattern[0] == '%' && pattern[1]-'0' < 10:
			at, pattern = p.repeated(at, int(pattern[1])-'1'), pattern[2:]
		default:
			class := p.class(pattern)
			if pattern = pattern[len(class):]; pattern != "" && strings.IndexByte("?*+-", pattern[0]) >= 0 {
				return p.quantified(at, class, pattern[0], pattern[1:])
			}
			if !p.accepts(at, class) {
				return noMatch
			}
			at++
		}
	}
	return at
}

func (p *matcher) quantified(at int, class string, quantifier byte, rest string) int {
	if quantifier == '-' {
		for ; ; at++ {
			if end := p.attempt(at, rest); end != noMatch || !p.accepts(at, class) {
				return end
			}
		}
	}
	longest := at
	for (quantifier != '?' || longest == at) && p.accepts(longest, class) {
		longest++
	}
	if quantifier == '+' {
		at++
	}
	for ; longest >= at; longest-- {
		if end := p.attempt(longest, rest); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (p *matcher) openCapture(at int, rest string) int {
	if len(p.captures) == maxCaptures {
		p.m.fail("the pattern has more than %d captures", maxCaptures)
	}
	capture := span{at, stillOpen}
	if strings.HasPrefix(rest, ")") {
		capture.end, rest = positionOnly, rest[1:]
	}
	p.captures = append(p.captures, capture)
	end := p.attempt(at, rest)
	if end == noMatch {
		p.captures = p.captures[:len(p.captures)-1]
	}
	return end
}

func (p *matcher) closeCapture(at int, rest string) int {
	i := len(p.captures) - 1
	for i >= 0 && p.captures[i].end != stillOpen {
		i--
	}
	if i < 0 {
		p.m.fail("malformed pattern: a ) has no (")
	}
	p.captures[i].end = at
	end := p.attempt(at, rest)
	if end == noMatch {
		p.captures[i].end = stillOpen
	}
	return end
}

func (p *matcher) balanced(at int, opener, closer byte) int {
	if at == len(p.subject) || p.subject[at] != opener {
		return noMatch
	}
	for open := 1; at+1 < len(p.subject); {
		p.m.spend(1)
		at++
		switch p.subject[at] {
		case closer:
			if open--; open == 0 {
				return at + 1
			}
		case opener:
			open++
		}
	}
	return noMatch
}

func (p *matcher) frontier(at int, set string) int {
	var before, after byte
	if at > 0 {
		before = p.subject[at-1]
	}
	if at < len(p.subject) {
		after = p.subject[at]
	}
	if inClass(before, set) || !inClass(after, set) {
		return noMatch
	}
	return at
}

// repeated matches the text of an earlier capture again.
func (p *matcher) repeated(at, capture int) int {
	if capture < 0 || capture >= len(p.captures) || p.captures[capture].end < 0 {
		p.m.fail("malformed pattern: no capture %%%d", capture+1)
	}
	earlier := p.subject[p.captures[capture].start:p.captures[capture].end]
	p.m.scan(len(earlier))
	if !strings.HasPrefix(p.subject[at:], earlier) {
		return noMatch
	}
	return at + len(earlier)
}

// class returns the start of pattern that stands for one character.
func (p *matcher) class(pattern string) string {
	switch pattern[0] {
	case '%':
		if len(pattern) == 1 {
			p.m.fail("malformed pattern: it ends with %%")
		}
		return pattern[:2]
	case '[':
		first := 1
		if strings.HasPrefix(pattern, "[^") {
			first++
		}
		for i := first; i < len(pattern); i++ {
			if pattern[i] == '%' {
				i++
			} else if pattern[i] == ']' && i > first {
				p.m.spend(i / 8)
				return pattern[:i+1]
			}
		}
		p.m.scan(len(pattern))
		p.m.fail("malformed pattern: a [ has no ]")
	}
	return pattern[:1]
}

func (p *matcher) accepts(at int, class string) bool {
	p.m.spend(1 + len(class)/8)
	return at < len(p.subject) && inClass(p.subject[at], class)
}

func inClass(c byte, class string) bool {
	switch class[0] {
	case '.':
		return true
	case '%':
		return inNamedClass(c, class[1])
	case '[':
		set, negated := strings.CutPrefix(class[1:len(class)-1], "^")
		return inSet(c, set) != negated
	}
	return c == class[0]
}

func inSet(c byte, set string) bool {
	for found := false; set != ""; {
		switch {
		case set[0] == '%' && len(set) > 1:
			found, set = inNamedClass(c, set[1]), set[2:]
		case len(set) > 2 && set[1] == '-':
			found, set = set[0] <= c && c <= set[2], set[3:]
		default:
			found, set = set[0] == c, set[1:]
		}
		if found {
			return true
		}
	}
	return false
}

// inNamedClass tests %a and its kin. A capital negates; any other character stands for itself.
func inNamedClass(c, name byte) bool {
	const caseBit = 'a' - 'A'
	letter, digit := (c|caseBit)-'a' < 26, c-'0' < 10
	var in bool
	switch name | caseBit {
	case 'a':
		in = letter
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = digit
	case 'l':
		in = c-'a' < 26
	case 'p':
		in = c > ' ' && c < 0x7f && !letter && !digit
	case 's':
		in = c == ' ' || c >= '\t' && c <= '\r'
	case 'u':
		in = c-'A' < 26
	case 'w':
		in = letter || digit
	case 'x':
		in = digit || (c|caseBit)-'a' < 6
	case 'z':
		in = c == 0
	default:
		return c == name
	}
	return in == (name&caseBit != 0)
}
