package telemetry

import (
	"context"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/propagation"

	"github.com/seawall/seawall/rpc"
)

// incoming shows a propagator the metadata that a handler's caller sent.
type incoming struct{ ctx context.Context }

func (c *incoming) Get(key string) string { return rpc.Metadata(c.ctx, key) }
func (c *incoming) Set(key, value string) { c.ctx = rpc.WithIncomingMetadata(c.ctx, key, value) }

func (c *incoming) Keys() (keys []string) {
	for key := range rpc.IncomingMetadata(c.ctx) {
		keys = append(keys, key)
	}
	return keys
}

// outgoing lets a propagator add to a call's metadata.
type outgoing struct{ ctx context.Context }

func (c *outgoing) Set(key, value string) {
	if key == "baggage" { // its members come in a random order, and it is part of the cache key
		value = strings.Join(slices.Sorted(strings.SplitSeq(value, ",")), ",")
	}
	c.ctx = rpc.WithMetadata(c.ctx, key, value)
}

func (c *outgoing) Get(key string) string { return c.pairs()[key] }
func (c *outgoing) Keys() []string        { return c.pairs().Keys() }

func (c *outgoing) pairs() propagation.MapCarrier { return maps.Collect(rpc.OutgoingMetadata(c.ctx)) }

func inject(ctx context.Context, propagator propagation.TextMapPropagator) context.Context {
	c := &outgoing{ctx}
	propagator.Inject(ctx, c)
	return c.ctx
}
