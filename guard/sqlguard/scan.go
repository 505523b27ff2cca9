package sqlguard

import "strings"

type tokenKind uint8

const (
	symbol    tokenKind = iota
	space               // or a comment
	word                // a keyword or an identifier
	value               // a literal or a placeholder
	quoted              // in double quotes
	ambiguous           // its end depends on the dialect, or is missing
)

// scan returns the kind and length of the token that s, which is not empty, begins with.
func scan(s string) (tokenKind, int) {
	switch c := s[0]; {
	case c <= ' ':
		return space, 1
	case isDigit(c), c == '.' && len(s) > 1 && isDigit(s[1]):
		return value, numberLength(s)
	case c == '$':
		return scanDollar(s)
	case isWordByte(c):
		return scanWord(s)
	case c == '\'':
		return scanQuoted(s, value)
	case c == '"':
		return scanQuoted(s, quoted)
	case c == '`':
		return scanQuoted(s, word)
	case c == '?', c == ':' && len(s) > 1 && isDigit(s[1]):
		return value, 1 + span(s[1:], isDigit)
	case c == '@' && len(s) > 2 && s[1] == 'p' && isDigit(s[2]):
		return value, 2 + span(s[2:], isWordByte)
	case c == '-' && strings.HasPrefix(s, "--"):
		comment, _, _ := strings.Cut(s, "\n")
		return space, len(comment)
	case c == '/' && strings.HasPrefix(s, "/*"):
		comment, _, closed := strings.Cut(s[2:], "*/")
		if !closed || strings.Contains(comment, "/*") { // only some dialects nest them
			return ambiguous, 0
		}
		return space, len(comment) + 4
	case c == '#' && !strings.HasPrefix(s, "#>"): // a comment in MySQL alone
		return ambiguous, 0
	default:
		return symbol, 1
	}
}

func scanWord(s string) (tokenKind, int) {
	n := span(s, isWordByte)
	switch prefix := s[:n]; {
	case !strings.HasPrefix(s[n:], "'"):
		return word, n
	case strings.EqualFold(prefix, "q"), strings.EqualFold(prefix, "nq"): // Oracle's own delimiters
		return ambiguous, 0
	case n == 1: // as in X'00ff' and N'text'
		kind, length := scanQuoted(s[n:], value)
		return kind, n + length
	default:
		return word, n
	}
}

// scanQuoted reads up to the closing quote. A doubled one stands for itself.
func scanQuoted(s string, kind tokenKind) (tokenKind, int) {
	for n := 1; ; n++ {
		i := strings.IndexByte(s[n:], s[0])
		if i < 0 {
			return ambiguous, 0
		}
		text := s[n : n+i]
		if backslashes := len(text) - len(strings.TrimRight(text, `\`)); backslashes%2 == 1 {
			return ambiguous, 0 // an escaped quote in MySQL, the end elsewhere
		}
		if n += i + 1; n == len(s) || s[n] != s[0] {
			return kind, n
		}
	}
}

// scanDollar reads $1, $name, or PostgreSQL's $tag$text$tag$.
func scanDollar(s string) (tokenKind, int) {
	n := 1 + span(s[1:], func(c byte) bool { return c != '$' && isWordByte(c) })
	if !strings.HasPrefix(s[n:], "$") {
		return value, n
	}
	tag := s[:n+1]
	i := strings.Index(s[len(tag):], tag)
	if i < 0 {
		return ambiguous, 0
	}
	return value, i + 2*len(tag)
}

func numberLength(s string) int {
	inNumber := func(c byte) bool { return isWordByte(c) || c == '.' }
	n := span(s, inNumber)
	if n+1 < len(s) && (s[n-1] == 'e' || s[n-1] == 'E') && (s[n] == '-' || s[n] == '+') && isDigit(s[n+1]) {
		n += 1 + span(s[n+1:], isDigit)
	}
	return n
}

func span(s string, in func(byte) bool) (n int) {
	for n < len(s) && in(s[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}
