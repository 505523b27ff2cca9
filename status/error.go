// Package status owns the errors that cross the wire: codes, declared errors and their details.
package status

import (
	"errors"
	"fmt"
)

// Error is an error with a code and, if it was declared, a name. It is immutable.
type Error struct {
	code    Code
	name    string
	message string
	cause   error
}

// Define declares an error that keeps its identity across the wire: errors.Is matches it by name,
// which should therefore be unique, such as "shop.NoUser". With an empty name it matches only itself.
func Define(name string, code Code, message string) *Error {
	if code == OK {
		code = Unknown
	}
	return &Error{code: code, name: name, message: message}
}

// Errorf returns an undeclared error with a code. The format is that of [fmt.Errorf], %w included.
func Errorf(code Code, format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	e := Define("", code, cause.Error())
	e.name, e.cause = NameOf(cause), cause
	return e
}

// Error returns the message.
func (e *Error) Error() string { return e.message }

// Unwrap returns what [Errorf] wrapped.
func (e *Error) Unwrap() error { return e.cause }

// Is reports whether target is a declared error of the same name.
func (e *Error) Is(target error) bool {
	t, ok := target.(*Error)
	return ok && e.name != "" && e.name == t.name
}

// NameOf returns the name under which the first [*Error] in err's chain was declared, or "".
func NameOf(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.name
	}
	return ""
}
