package telemetry_test

import (
	"context"
	"strconv"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/live/telemetry"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/rpc"
)

// Both sides of a call over loopback, from 32 callers for each core. Spans are not exported.
func BenchmarkCall(b *testing.B) {
	b.Run("untraced", func(b *testing.B) { benchmarkCall(b, rpc.ServerConfig{}, rpc.ClientConfig{}) })
	for name, share := range map[string]float64{"unsampled": 0, "sampled": 1} {
		tracing := telemetry.Tracing{Provider: sdktrace.NewTracerProvider(sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(share))))}
		b.Run(name, func(b *testing.B) {
			benchmarkCall(b, tracing.Server(rpc.ServerConfig{}), tracing.Client(rpc.ClientConfig{}))
		})
	}
}

func benchmarkCall(b *testing.B, server rpc.ServerConfig, consumer rpc.ClientConfig) {
	srv := must(rpc.NewServer(server))
	defer srv.Close()
	if err := rpc.Register[users](srv, newUsers()); err != nil {
		b.Fatal(err)
	}
	go func() { _ = srv.Serve(context.Background()) }()
	consumer.Registry = registry.Static(srv.Addr().String())
	client := must(rpc.NewClient(consumer))
	defer client.Close()
	stub := must(rpc.Bind[users](client))
	b.ReportAllocs()
	b.SetParallelism(32)
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			must(stub.Get(context.Background(), 1))
		}
	})
}

func BenchmarkScrape(b *testing.B) {
	for _, resources := range []int{20, 2000} {
		b.Run(strconv.Itoa(resources), func(b *testing.B) {
			g := newGuard(guard.Config{}, "")
			for i := range resources {
				_ = g.Do(b.Context(), "/page/"+strconv.Itoa(i), succeed)
			}
			h := telemetry.NewMetrics(g).Handler()
			for b.Loop() {
				scrape(b, h)
			}
		})
	}
}
