package status_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/seawall/seawall/status"
)

var ErrNoUser = status.Define("shop.NoUser", status.NotFound, "no such user")

func ExampleDefine() {
	err := fmt.Errorf("user 7: %w", ErrNoUser)
	fmt.Println(errors.Is(err, ErrNoUser), status.CodeOf(err), status.CodeOf(err).IsAnswer())
	// Output: true NotFound true
}

func ExampleWithDetail() {
	type Shortfall struct{ Missing int }
	err := status.WithDetail(status.Errorf(status.FailedPrecondition, "not enough stock"), Shortfall{Missing: 3})
	fmt.Println(status.Detail[Shortfall](err))
	fmt.Println(status.Detail[string](err))
	// Output:
	// {3} true
	//  false
}

func TestCodeAndNotRun(t *testing.T) {
	for _, c := range []struct {
		err    error
		code   status.Code
		notRun bool
	}{
		{nil, status.OK, false},
		{io.EOF, status.Unknown, false},
		{context.Canceled, status.Canceled, false},
		{context.DeadlineExceeded, status.DeadlineExceeded, false},
		{status.Define("a", status.OK, "an error is never OK"), status.Unknown, false},
		{status.Errorf(status.Internal, "outermost wins: %w", ErrNoUser), status.Internal, false},
		{status.ErrBreakerOpen, status.Unavailable, true},
		{fmt.Errorf("wrapped: %w", status.ErrLimited), status.ResourceExhausted, true},
		{status.ErrDenied, status.PermissionDenied, true},
	} {
		if status.CodeOf(c.err) != c.code || status.NotRun(c.err) != c.notRun {
			t.Errorf("%v: got %v and not run %v", c.err, status.CodeOf(c.err), status.NotRun(c.err))
		}
	}
}

func TestErrorsMatchByDeclaredNameOnly(t *testing.T) {
	if !errors.Is(status.Define("shop.NoUser", status.Internal, "other words"), ErrNoUser) {
		t.Error("the same name does not match")
	}
	if errors.Is(status.ErrBreakerOpen, status.ErrNoProvider) || errors.Is(status.Errorf(status.NotFound, "no such user"), ErrNoUser) {
		t.Error("an error without a name matches another")
	}
	if got := status.NameOf(status.Errorf(status.Internal, "%w", ErrNoUser)); got != "shop.NoUser" {
		t.Errorf("a wrapped error's name = %q", got)
	}
}
