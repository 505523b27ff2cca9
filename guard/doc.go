// Package guard decides whether a call may start. It owns rate and concurrency limits, the circuit
// breaker, overload protection and the statistics of all three, and knows nothing of RPC or HTTP.
package guard
