package sqlguard

import (
	"bytes"
	"strings"
)

// Statement returns the resource that a query counts under: its text with each value and placeholder
// as ?, each list of them as one, no comments, and single spaces.
//
// Where dialects disagree on whether text is a value, it is taken as one. Where they disagree on
// where a value ends, the name stops there, with "…".
func Statement(query string) string {
	var buffer [256]byte
	var opens [8]int
	out, open := buffer[:0], opens[:0] // open: where in out the unclosed brackets are
	for rest := query; rest != ""; {
		kind, n := scan(rest)
		text := rest[:n]
		rest = rest[n:]
		if kind == quoted && !isIdentifier(out, rest) || kind == word && isConstant(out, text) {
			kind = value
		}
		switch {
		case kind == ambiguous:
			return string(append(out, "…"...))
		case kind == space:
			if len(out) > 0 && out[len(out)-1] != ' ' && out[len(out)-1] != '(' {
				out = append(out, ' ')
			}
		case kind == value:
			out = trimSign(out)
			out = dropRepeat(append(out, '?'), len(out))
		case text == "(":
			open = append(open, len(out))
			out = append(out, '(')
		case text == ")" && len(open) > 0:
			out = dropRepeat(append(trimSpace(out), ')'), open[len(open)-1])
			open = open[:len(open)-1]
		default:
			out = append(out, text...)
		}
	}
	if out = bytes.TrimRight(out, "; "); string(out) == query {
		return query
	}
	return string(out)
}

func trimSpace(out []byte) []byte { return bytes.TrimSuffix(out, []byte(" ")) }

func endsInAny(out []byte, chars string) bool {
	out = trimSpace(out)
	return len(out) > 0 && strings.IndexByte(chars, out[len(out)-1]) >= 0
}

// dropRepeat removes the item that starts at start if the list has the same one just before.
func dropRepeat(out []byte, start int) []byte {
	before, listed := bytes.CutSuffix(trimSpace(out[:start]), []byte(","))
	if before = trimSpace(before); listed && bytes.HasSuffix(before, out[start:]) {
		return before
	}
	return out
}

// trimSign removes a minus that belongs to the value after it.
func trimSign(out []byte) []byte {
	if before, signed := bytes.CutSuffix(out, []byte("-")); signed && endsInAny(before, "(,=<>[") {
		return before
	}
	return out
}

// isConstant leaves NULL alone outside of lists, where it is part of a phrase such as IS NULL.
func isConstant(out []byte, word string) bool {
	return strings.EqualFold(word, "TRUE") || strings.EqualFold(word, "FALSE") ||
		strings.EqualFold(word, "NULL") && endsInAny(out, "(,=[")
}

// isIdentifier reports whether double-quoted text stands where no value can. MySQL and SQLite take
// it as a string elsewhere.
func isIdentifier(out []byte, rest string) bool {
	if strings.HasPrefix(rest, ".") || endsInAny(out, ".") {
		return true
	}
	out = trimSpace(out)
	for _, keyword := range [...]string{" FROM", " JOIN", " INTO", "UPDATE", " TABLE"} {
		if start := len(out) - len(keyword); start >= 0 && bytes.EqualFold(out[start:], []byte(keyword)) {
			return true
		}
	}
	return false
}
