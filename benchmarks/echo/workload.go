package main

import "time"

// Workload is one kind of traffic. It travels to both workers.
type Workload struct {
	Name, Title string
	Callers     int
	Size        int           // of a message's text, in bytes
	Large       int           // if not zero, one more caller sends messages of this size
	Block       time.Duration // how long the handler sleeps
	Nested      bool
	Stream      bool
	TLS         bool
	Metadata    bool // each call has its own deadline and a metadata pair, which the handler reads
	Guard       bool
	Headline    bool // it is in the chart
}

const (
	kib = 1 << 10
	mib = 1 << 20
)

func workloads() []Workload {
	return []Workload{
		{Name: "1x64", Title: "1 caller, 64 B", Callers: 1, Size: 64, Headline: true},
		{Name: "64x64", Title: "64 callers, 64 B", Callers: 64, Size: 64, Headline: true},
		{Name: "64x1k", Title: "64 callers, 1 KiB", Callers: 64, Size: kib, Headline: true},
		{Name: "1000x1k", Title: "1,000 callers, 1 KiB", Callers: 1000, Size: kib, Headline: true},
		{Name: "16x64k", Title: "16 callers, 64 KiB", Callers: 16, Size: 64 * kib, Headline: true},
		{Name: "nested", Title: "64 callers, 200 nested structs", Callers: 64, Nested: true, Headline: true},
		{Name: "stream-64", Title: "One stream, 64 B items", Callers: 1, Size: 64, Stream: true},
		{Name: "stream-64k", Title: "One stream, 64 KiB items", Callers: 1, Size: 64 * kib, Stream: true},
		{Name: "tls-64", Title: "TLS, 64 callers, 64 B", Callers: 64, Size: 64, TLS: true},
		{Name: "tls-1k", Title: "TLS, 64 callers, 1 KiB", Callers: 64, Size: kib, TLS: true},
		{Name: "metadata", Title: "A deadline and metadata, 64 callers, 64 B", Callers: 64, Size: 64, Metadata: true},
		{Name: "guard", Title: "Rate and concurrency rules on both sides (Seawall only), 64 callers, 64 B", Callers: 64, Size: 64, Guard: true},
		{Name: "block", Title: "Handlers that block 2 ms, 1,000 callers, 64 B", Callers: 1000, Size: 64, Block: 2 * time.Millisecond},
		{Name: "large", Title: "16 callers of 64 B beside one of 8 MiB", Callers: 16, Size: 64, Large: 8 * mib},
	}
}
