package mistakes

import (
	"context"
	"io"
	"iter"

	"github.com/seawall/seawall/codegen/testdata/lib/sealed"
)

type Job struct {
	Next  *Job
	Steps []struct{ Run func() }
}

//rpc:service name=m.Shape
type Shape interface {
	// want: Shape.NoContext: the first parameter must be a context.Context
	NoContext(id int) error
	// want: the first parameter must be a context.Context
	LateContext(id int, ctx context.Context) error
	// want: argument 1 is a second context
	TwoContexts(a, b context.Context) error
	// want: it must return error
	NoResult(ctx context.Context)
	// want: it must return error
	NoError(ctx context.Context) int
	// want: it returns 3 values
	Three(ctx context.Context) (int, int, error)
	// want: name it Lower
	lower(ctx context.Context) error
	// want: argument 1 is a stream
	EarlyStream(ctx context.Context, in iter.Seq2[int, error], n int) error
	// want: a stream must be the only result
	StreamAndError(ctx context.Context) (iter.Seq2[int, error], error)
	// want: a stream is an iter.Seq2[T, error]
	Seq(ctx context.Context, in iter.Seq[int]) error
	// want: argument 1 has type chan int
	// want: argument 2 has type io.Reader
	// want: the result has type complex128
	Types(ctx context.Context, c chan int, r io.Reader) (map[string]complex128, error)
	// want: argument 1 at Steps.Run has type func()
	Deep(ctx context.Context, job *Job) error
	// want: the result at Steps.Run has type func()
	Again(ctx context.Context) iter.Seq2[Job, error]
}

// want: sealed.token, which is not exported
// want: secret.Key, which is internal
//
//rpc:service name=m.Foreign
type Foreign interface{ sealed.Sealed }

//rpc:service name=m.Struct
type Struct struct{} // want: Struct is not an interface

//rpc:service name=m.Empty
type Empty interface{} // want: Empty has no methods

//rpc:service name=m.Number
type Number interface{ ~int } // want: Number is a type constraint

//rpc:service name=m.Generic
type Generic[T any] interface { // want: Generic has type parameters
	Get(ctx context.Context) (T, error)
}

//rpc:service name=m.Undefined
type Undefined interface {
	// want: undefined: Missing
	Missing
	// want: undefined: Absent
	Get(ctx context.Context) (*Absent, error)
}
