package codec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// pathError gathers the way to a bad value as the error returns, so that a good value pays nothing for it.
type pathError struct {
	steps []string // innermost first
	err   error
}

func (e *pathError) Unwrap() error { return e.err }

func (e *pathError) Error() string {
	const ends = 8
	steps := slices.Clone(e.steps)
	slices.Reverse(steps)
	if len(steps) > 2*ends {
		steps = slices.Replace(steps, ends, len(steps)-ends, " ... ")
	}
	return strings.TrimPrefix(strings.Join(steps, ""), ".") + ": " + e.err.Error()
}

func within(err error, step string) error {
	e, ok := err.(*pathError) //nolint:errorlint // One that a user's marshaler wrapped is about another value.
	if !ok {
		e = &pathError{err: err}
	}
	e.steps = append(e.steps, step)
	return e
}

func inField(err error, name string) error { return within(err, "."+clip(name)) }
func inElement(err error, i int) error     { return within(err, "["+strconv.Itoa(i)+"]") }
func inArgument(err error, i int) error    { return within(err, "argument "+strconv.Itoa(i+1)) }

func inEntry(err error, key any) error {
	if s, ok := key.(string); ok {
		return within(err, "["+strconv.Quote(clip(s))+"]")
	}
	return within(err, "["+clip(fmt.Sprint(key))+"]")
}

func inKey(err error) error { return within(err, "[key]") }

// clip keeps a peer's text from swelling an error.
func clip(s string) string {
	const most = 64
	if len(s) > most {
		return strings.ToValidUTF8(s[:most], "") + "..."
	}
	return s
}
