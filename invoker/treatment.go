package invoker

import (
	"errors"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/internal/retry"
	"github.com/seawall/seawall/internal/wire"
	"github.com/seawall/seawall/status"
)

// treatment is what follows from one way of not getting a result.
type treatment struct {
	again    retry.Verdict // a call that may have run must also be idempotent
	counts   guard.Outcome // for the method's breaker
	fallback bool
	answer   bool
}

func treat(err error) treatment {
	fault, ok := errors.AsType[*wire.Fault](err)
	if !ok {
		fault = &wire.Fault{Kind: kindOfRefusal(err)}
	}
	switch fault.Kind {
	case wire.Returned:
		if status.CodeOf(err).IsAnswer() {
			return treatment{counts: guard.Success, answer: true}
		}
		return treatment{again: retry.Again, counts: guard.Failure, fallback: true}
	case wire.Expired:
		return treatment{again: retry.Again, counts: guard.Failure, fallback: true}
	case wire.Lost:
		return treatment{again: retry.AgainFree, counts: guard.Failure, fallback: true}
	case wire.Unsent:
		return treatment{again: retry.Redo, counts: guard.Failure, fallback: true}
	case wire.Overloaded:
		return treatment{again: retry.Again, counts: guard.Ignored, fallback: true}
	case wire.Limited:
		return treatment{counts: guard.Ignored, fallback: true}
	default: // cancelled, denied, or a message that cannot be carried
		return treatment{counts: guard.Ignored}
	}
}

// kindOfRefusal classifies an error that arose on the consumer, outside the transport.
func kindOfRefusal(err error) wire.Kind {
	switch {
	case errors.Is(err, status.ErrNoProvider):
		return wire.Unsent
	case errors.Is(err, status.ErrLimited), errors.Is(err, status.ErrBreakerOpen):
		return wire.Limited
	case status.CodeOf(err) == status.DeadlineExceeded:
		return wire.Expired
	case errors.Is(err, status.ErrDenied), status.CodeOf(err) == status.Canceled:
		return wire.Denied
	default:
		return wire.Returned
	}
}
