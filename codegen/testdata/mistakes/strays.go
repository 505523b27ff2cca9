package mistakes

import "context"

// want: "// rpc:service" is not a directive, and would be ignored: write //rpc:service
// rpc:service name=m.Spaced
type Spaced interface {
	// want: write //rpc:method
	// rpc:method readonly
	A(ctx context.Context) error
	// want: "//rpc:mehtod" is not a directive, and would be ignored: write //rpc:method
	//rpc:mehtod readonly
	B(ctx context.Context) error
	// want: write //rpc:method
	//RPC:Method readonly
	C(ctx context.Context) error
	// want: write //rpc:method
	/* rpc:method readonly */
	D(ctx context.Context) error
	// want: write //rpc:method
	//rpc: method readonly
	E(ctx context.Context) error
	// want: unknown directive "//rpc:timeout"
	//rpc:timeout 1s
	F(ctx context.Context) error
	// want: put a space after //rpc:method
	//rpc:method:readonly
	G(ctx context.Context) error
	// want: //rpc:method belongs directly above a method
	H(ctx context.Context) error //rpc:method readonly
	// want: //rpc:method belongs directly above a method
	//rpc:method readonly

	I(ctx context.Context) error
	// want: //rpc:service belongs directly above
	//rpc:service timeout=1s
	J(ctx context.Context) error
	// want: //rpc:method belongs directly above a method
	//rpc:method readonly
	left
	// rpc.Service and rpc: anything else are prose, as is a quoted directive:
	//
	//	//rpc:method readonly
	K(ctx context.Context) error
}

// want: //rpc:service belongs directly above
//rpc:service name=m.Detached

type Detached interface{}

// want: //rpc:method belongs directly above a method
//
//rpc:method readonly
func (Struct) Get() string { return "//rpc:mehtod in a string is no comment" }
