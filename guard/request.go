package guard

import "context"

// Kind is the sort of thing that a resource is. Resources of different kinds count apart even if
// they have the same name.
type Kind uint8

// The kinds. Those of servers are inbound: overload rules shed their calls.
const (
	Func Kind = iota
	RPCServer
	RPCClient
	HTTPServer
	HTTPClient
	SQL
	GRPCServer
	GRPCClient
	kinds
)

// String returns a name such as "http-server".
func (k Kind) String() string {
	return [kinds]string{"func", "rpc-server", "rpc-client", "http-server", "http-client", "sql", "grpc-server", "grpc-client"}[k]
}

func (k Kind) inbound() bool { return k == RPCServer || k == HTTPServer || k == GRPCServer }

// Attributes gives the values that `per` can name, such as ("header", "UserId"), ("ip", "") or
// ("arg", "1.Field"). It is asked only during Enter, and only when a rule needs the value.
type Attributes interface {
	Attribute(source, name string) (string, bool)
}

// Request describes a call that asks to start.
type Request struct {
	Resource string
	Kind     Kind
	// Raw, if set, is the full name of a call that Resource groups with others (see [Guard.Group]).
	// Rules are then matched against Raw, and counted under Resource.
	Raw string

	// Caller is the calling application. Unless it is Verified, a verified caller in the context
	// takes its place; if it is empty, any caller in the context does.
	Caller   string
	Verified bool

	Attributes Attributes // may be nil
}

func (r *Request) fullName() string {
	if r.Raw != "" {
		return r.Raw
	}
	return r.Resource
}

type caller struct {
	name     string
	verified bool
}

// entryPoint is a call in progress that some rule's `entry` names.
type entryPoint struct {
	name  string
	outer *entryPoint
}

type (
	callerKey struct{}
	entryKey  struct{}
	valueKey  string
)

// WithCaller says that the program has verified who is calling, for `from`, `allow`, `deny` and
// `per: caller`. Never pass it a name that the caller merely claims.
func WithCaller(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, callerKey{}, caller{name, name != ""})
}

// WithValue sets what a rule with `per: value:name` counts by.
func WithValue(ctx context.Context, name, value string) context.Context {
	return context.WithValue(ctx, valueKey(name), value)
}

func (r *Request) caller(ctx context.Context) caller {
	own := caller{r.Caller, r.Verified && r.Caller != ""}
	if own.verified {
		return own
	}
	if outer, ok := ctx.Value(callerKey{}).(caller); ok && (outer.verified || own.name == "") {
		return outer
	}
	return own
}

func entryPointOf(ctx context.Context) *entryPoint {
	e, _ := ctx.Value(entryKey{}).(*entryPoint)
	return e
}
