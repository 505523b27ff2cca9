package grpcbridge

import (
	"context"
	"errors"
	"strings"

	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/seawall/seawall/status"
)

// ToGRPC returns err as an error that gRPC also understands, with its code, message, declared name
// and details. Nil and gRPC's own errors are returned as they are.
func ToGRPC(err error) error {
	_, ours := errors.AsType[*status.Error](err)
	_, detailed := errors.AsType[status.Carrier](err)
	inner, theirs := grpcstatus.FromError(err)
	if err == nil || theirs && !ours && !detailed {
		return err
	}
	code := int32(status.CodeOf(err))
	if theirs && !ours {
		code = int32(inner.Code())
	}
	all := detailsOf(err)
	if len(all) == 0 {
		all = inner.Proto().GetDetails()
	}
	return &toGRPC{err, grpcstatus.FromProto(&spb.Status{
		Code:    code,
		Message: strings.ToValidUTF8(err.Error(), "\uFFFD"), // or gRPC drops the details
		Details: withName(all, status.NameOf(err)),
	})}
}

type toGRPC struct {
	error
	status *grpcstatus.Status
}

func (e *toGRPC) GRPCStatus() *grpcstatus.Status { return e.status }
func (e *toGRPC) Unwrap() error                  { return e.error }

// FromGRPC returns a gRPC error as one that package status also understands, with its code, message,
// declared name and details. Any other error is returned as it is.
func FromGRPC(err error) error {
	_, ours := errors.AsType[*status.Error](err)
	s, theirs := grpcstatus.FromError(err)
	if err == nil || ours || !theirs {
		return err
	}
	code := status.Unknown
	if s.Code() <= codes.Unauthenticated {
		code = status.Code(s.Code())
	}
	all := s.Proto().GetDetails()
	return &fromGRPC{coded: status.Define(nameIn(all), code, s.Message()), cause: err, status: s}
}

type fromGRPC struct {
	coded  *status.Error
	cause  error
	status *grpcstatus.Status
}

func (e *fromGRPC) Error() string                  { return e.coded.Error() }
func (e *fromGRPC) Unwrap() []error                { return []error{e.coded, e.cause} }
func (e *fromGRPC) GRPCStatus() *grpcstatus.Status { return e.status }

func (e *fromGRPC) Is(target error) bool {
	return target == context.DeadlineExceeded && e.status.Code() == codes.DeadlineExceeded ||
		target == context.Canceled && e.status.Code() == codes.Canceled
}
