package telemetry_test

import (
	"context"
	"log"
	"net/http"

	"go.opentelemetry.io/otel/sdk/metric"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/live/telemetry"
	"github.com/seawall/seawall/rpc"
)

func ExampleTracing_Server() {
	var tracing telemetry.Tracing // OpenTelemetry's global provider, and W3C trace context
	srv, err := rpc.NewServer(tracing.Server(rpc.ServerConfig{Name: "users"}))
	if err != nil {
		log.Fatal(err)
	}
	defer srv.Close()
}

func ExampleTracing_Client() {
	var tracing telemetry.Tracing
	client, err := rpc.NewClient(tracing.Client(rpc.ClientConfig{Name: "users"}))
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
}

func ExampleMetrics() {
	g, err := guard.New(guard.Config{App: "web"})
	if err != nil {
		log.Fatal(err)
	}
	client, err := rpc.NewClient(rpc.ClientConfig{Name: "web", Guard: g})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	metrics := telemetry.NewMetrics(g, client)
	http.Handle("GET /metrics", metrics.Handler())

	// Or through OpenTelemetry. A periodic reader takes the same option.
	provider := metric.NewMeterProvider(metric.WithReader(metric.NewManualReader(metric.WithProducer(metrics))))
	defer func() { _ = provider.Shutdown(context.Background()) }()
}
