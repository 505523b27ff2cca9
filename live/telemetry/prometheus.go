package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
)

// Register adds the metrics to a Prometheus registry that the program already serves. Call it once
// for a registry.
func (m *Metrics) Register(registry prometheus.Registerer) error {
	reader, err := exporter.New(exporter.WithRegisterer(registry), exporter.WithProducer(m), exporter.WithoutScopeInfo(), exporter.WithoutTargetInfo())
	if err == nil {
		metric.NewMeterProvider(metric.WithReader(reader)) // a reader collects only once a provider has it
	}
	return err
}

// Handler serves these metrics, and no others, to Prometheus. It asks for no credentials.
func (m *Metrics) Handler() http.Handler {
	registry := prometheus.NewRegistry()
	if err := m.Register(registry); err != nil {
		panic(err) // an empty registry has nothing to conflict with
	}
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
