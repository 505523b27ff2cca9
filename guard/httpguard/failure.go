package httpguard

import (
	"errors"
	"net/http"

	"github.com/seawall/seawall/status"
)

var errPanicked = errors.New("httpguard: the call panicked")

// failure returns a 5xx status as an error whose code `retry-on` can name, and any other as nil.
func failure(httpStatus int) error {
	if httpStatus < http.StatusInternalServerError {
		return nil
	}
	code := status.Internal
	switch httpStatus {
	case http.StatusNotImplemented:
		code = status.Unimplemented
	case http.StatusBadGateway, http.StatusServiceUnavailable:
		code = status.Unavailable
	case http.StatusGatewayTimeout:
		code = status.DeadlineExceeded
	}
	return status.Errorf(code, "HTTP status %d", httpStatus)
}
