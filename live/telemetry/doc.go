// Package telemetry exports what Seawall does as OpenTelemetry traces and metrics, and to Prometheus.
// It is a module of its own, so other programs depend on neither.
package telemetry

// scope is the name of the instrumentation.
const scope = "github.com/seawall/seawall/live/telemetry"
