package rpc

import (
	"context"
	"errors"
	"io"
	"reflect"

	"github.com/seawall/seawall/internal/wire"
	"github.com/seawall/seawall/status"
)

// Both sides move a stream's items with these two functions.

var errPeerDone = errors.New("the other side has left the stream")

// sendItems ranges over an iter.Seq2[T, error] and sends its items. It returns the iterator's
// error, its own, or errPeerDone.
func sendItems(items reflect.Value, stream *wire.Stream, v *value, pool *wire.Pool) (err error) {
	if items.IsNil() {
		return nil
	}
	item := reflect.New(v.typ).Elem()
	send := func(next reflect.Value) error {
		item.Set(next)
		buf, err := v.encode(pool, item)
		if err != nil {
			return status.Errorf(status.Internal, "an item cannot be sent: %w", err)
		}
		defer buf.Release()
		if err = stream.Send(buf.B); errors.Is(err, io.EOF) {
			return errPeerDone
		}
		return err
	}
	goOn, stop := []reflect.Value{reflect.ValueOf(true)}, []reflect.Value{reflect.ValueOf(false)}
	yield := reflect.MakeFunc(items.Type().In(0), func(in []reflect.Value) []reflect.Value {
		if err == nil {
			err = errorOf(in[1])
		}
		if err == nil {
			err = send(in[0])
		}
		if err != nil {
			return stop
		}
		return goOn
	})
	items.Call([]reflect.Value{yield})
	return err
}

// receiveItems calls a func(T, error) bool with each item. It returns whether yield still wants
// more, and the error that ended the stream, which it leaves to its caller to yield.
func receiveItems(ctx context.Context, stream *wire.Stream, v *value, yield reflect.Value, undecodable wire.Kind) (more bool, _ error) {
	in := []reflect.Value{reflect.New(v.typ).Elem(), errorValue(nil)}
	for {
		data, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return true, nil
		case ctx.Err() != nil:
			return true, wire.Interrupted(ctx)
		case err != nil:
			return true, err
		}
		if err := v.codec.Decode(data, in[0]); err != nil {
			code := status.Internal
			if undecodable != wire.BadReply {
				code = status.InvalidArgument
			}
			return true, wire.Faultf(undecodable, code, "an item does not decode: %w", err)
		}
		if !yield.Call(in)[0].Bool() {
			return false, nil
		}
	}
}
