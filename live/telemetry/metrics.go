package telemetry

import (
	"context"
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/rpc"
)

// Metrics reads a guard's statistics and the clients' state when it is collected, so it adds nothing
// to a call. It is an OpenTelemetry producer: give it to a reader with metric.WithProducer.
type Metrics struct {
	guard   *guard.Guard
	clients []*rpc.Client
	start   time.Time
}

// NewMetrics takes the guard that the process's servers and clients share. With a nil one, only the
// clients' breakers and providers are reported.
func NewMetrics(g *guard.Guard, clients ...*rpc.Client) *Metrics {
	return &Metrics{guard: g, clients: slices.Clone(clients), start: time.Now()}
}

// Produce returns the metrics as they stand, with cumulative temporality.
func (m *Metrics) Produce(context.Context) ([]metricdata.ScopeMetrics, error) {
	var stats guard.Snapshot
	if m.guard != nil {
		stats = m.guard.Snapshot(math.MaxInt64) // totals only
	}
	var methods []rpc.MethodStatus
	for _, client := range m.clients {
		methods = append(methods, client.Status()...)
	}
	r := reading{start: m.start, now: time.Now()}
	r.addCalls(stats.Resources)
	r.addLatency(stats.Resources)
	r.addStates("seawall.breakers", "{breaker}", "Breakers in each state.", m.breakers(stats, methods))
	r.addStates("seawall.providers", "{provider}", "A method's providers, by how they look to this consumer.", providers(methods))
	return []metricdata.ScopeMetrics{{Scope: instrumentation.Scope{Name: scope}, Metrics: r.metrics}}, nil
}

// reading is one collection.
type reading struct {
	start, now time.Time
	metrics    []metricdata.Metrics
}

type points = []metricdata.DataPoint[int64]

func (r *reading) point(labels attribute.Set, value int64) metricdata.DataPoint[int64] {
	return metricdata.DataPoint[int64]{Attributes: labels, StartTime: r.start, Time: r.now, Value: value}
}

// add leaves out a metric with no points, which some collectors refuse.
func (r *reading) add(name, unit, help string, size int, data metricdata.Aggregation) {
	if size > 0 {
		r.metrics = append(r.metrics, metricdata.Metrics{Name: name, Unit: unit, Description: help, Data: data})
	}
}

func labelsOf(s guard.ResourceStats, more ...attribute.KeyValue) attribute.Set {
	return attribute.NewSet(append(more, attribute.String("kind", s.Kind), attribute.String("resource", s.Resource))...)
}

func (r *reading) addCalls(resources []guard.ResourceStats) {
	var calls, failed, degraded, refused, wouldRefuse, inFlight points
	for _, s := range resources {
		labels, all := labelsOf(s), s.Total.Passed
		for rule, n := range s.Total.Refused {
			refused, all = append(refused, r.point(labelsOf(s, attribute.String("rule", rule)), n)), all+n
		}
		for rule, n := range s.Total.WouldRefuse {
			wouldRefuse = append(wouldRefuse, r.point(labelsOf(s, attribute.String("rule", rule)), n))
		}
		calls = append(calls, r.point(labels, all))
		failed = append(failed, r.point(labels, s.Total.Failed))
		degraded = append(degraded, r.point(labels, s.Total.Degraded))
		inFlight = append(inFlight, r.point(labels, s.InFlight))
	}
	counter := func(name, help string, p points) {
		r.add(name, "{call}", help, len(p), metricdata.Sum[int64]{DataPoints: p, Temporality: metricdata.CumulativeTemporality, IsMonotonic: true})
	}
	counter("seawall.calls", "Calls, whether they passed or were refused.", calls)
	counter("seawall.refused", "Calls that a rule, a breaker or a limit refused.", refused)
	counter("seawall.would_refuse", "Calls that a rule in observe mode would have refused.", wouldRefuse)
	counter("seawall.failed", "Calls that passed and then failed. Answers and cancellations are not failures.", failed)
	counter("seawall.degraded", "Failed or refused calls that a fallback answered.", degraded)
	r.add("seawall.in_flight", "{call}", "Calls in progress.", len(inFlight), metricdata.Gauge[int64]{DataPoints: inFlight})
}

// The bounds are powers of two nanoseconds, from 66 µs to 34 s. Each is also a bound of the guard's
// finer buckets, so the counts are exact.
const (
	firstBound = 1 << 16 * time.Nanosecond
	boundCount = 20
)

func (r *reading) addLatency(resources []guard.ResourceStats) {
	bounds := make([]float64, boundCount)
	for i := range bounds {
		bounds[i] = float64(firstBound<<i) / float64(time.Second)
	}
	var all []metricdata.HistogramDataPoint[float64]
	for _, s := range resources {
		p := metricdata.HistogramDataPoint[float64]{
			Attributes: labelsOf(s), StartTime: r.start, Time: r.now,
			Bounds: bounds, BucketCounts: make([]uint64, boundCount+1), Sum: s.Total.Latency.Seconds,
		}
		i := 0
		for upTo, n := range s.Total.Latency.Buckets() {
			for i < boundCount && upTo > firstBound<<i {
				i++
			}
			p.BucketCounts[i] += uint64(n)
			p.Count += uint64(n)
		}
		all = append(all, p)
	}
	r.add("seawall.duration", "s", "How long the calls that passed took.", len(all),
		metricdata.Histogram[float64]{DataPoints: all, Temporality: metricdata.CumulativeTemporality})
}
