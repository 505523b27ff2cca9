// Package mistakes is wrong on purpose. Each "want" comment quotes a mistake of its own line, or of the next with something on it.
package mistakes

import "context"

//rpc:service name=m.Policy
type Policy interface {
	//rpc:method readonly
	// want: Policy.Key: unknown policy key "timout"
	//rpc:method timout=1s
	//rpc:method failover=2
	Key(ctx context.Context) error
	//rpc:method readonly
	// want: Policy.Lua:
	//rpc:method injection='return {'
	Lua(ctx context.Context) error
	// want: hash:2
	//rpc:method balance=hash:2
	Hash(ctx context.Context, id int) error
}

// want: name
//
//rpc:service timeout=1s
type Nameless interface {
	Ping(ctx context.Context) error
}

// want: Policy already has the name m.Policy
//
//rpc:service name=m.Policy
type Twin interface {
	Ping(ctx context.Context) error
}

// want: NewTwinClient is the name of a function generated for Twin
func NewTwinClient() {}

type left interface {
	//rpc:method timeout=1s
	Ping(ctx context.Context) error
}

type right interface {
	//rpc:method timeout=2s
	Ping(ctx context.Context) error // want: Torn embeds Ping twice, with different directives
}

//rpc:service name=m.Torn
type Torn interface {
	left
	right
}

//rpc:service name=m.Settled
type Settled interface {
	left
	right
	//rpc:method timeout=3s
	Ping(ctx context.Context) error
}
