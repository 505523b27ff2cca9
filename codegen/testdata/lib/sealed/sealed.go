package sealed

import (
	"context"

	"github.com/seawall/seawall/codegen/testdata/lib/sealed/internal/secret"
)

type token string

type Sealed interface {
	Token(ctx context.Context) (token, error)
	Key(ctx context.Context, keys []secret.Key) error
	// want: "// rpc:method" is not a directive
	// rpc:method readonly
	Loose(ctx context.Context) error
	// want: timout
	//rpc:method timout=1s
	Typo(ctx context.Context) error
}
