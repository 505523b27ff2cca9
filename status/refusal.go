package status

import "errors"

// The framework's own refusals. Each says that the call did not run, and describes one hop: when a
// handler returns one, its caller sees only the code and the message.
var (
	// ErrBreakerOpen is the refusal of an open breaker.
	ErrBreakerOpen = refusal(Unavailable, "the breaker is open")
	// ErrLimited is the refusal of a traffic rule, of max-concurrent or of an overloaded provider.
	ErrLimited = refusal(ResourceExhausted, "limited")
	// ErrDenied is the refusal of an allow or deny list.
	ErrDenied = refusal(PermissionDenied, "the caller is not allowed")
	// ErrNoProvider says that no provider could take the call.
	ErrNoProvider = refusal(Unavailable, "no provider")
)

type refused struct{ error }

func refusal(code Code, message string) error { return &refused{Define("", code, message)} }

func (r *refused) Unwrap() error { return r.error }
func (r *refused) NotRun() bool  { return true }

// NotRun reports whether every attempt of the call provably did not run, so that it is safe to
// repeat. The first error in the chain that has a method NotRun() bool decides.
func NotRun(err error) bool {
	type verdict interface {
		error
		NotRun() bool
	}
	v, ok := errors.AsType[verdict](err)
	return ok && v.NotRun()
}
