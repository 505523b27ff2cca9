// Package grpcguard applies a guard's rules to gRPC servers and clients. A resource is the full
// method name, such as "/shop.Users/Get".
//
// A refusal has the code ResourceExhausted (a limit), Unavailable (an open breaker) or
// PermissionDenied (a list of callers). Codes that blame the request count as successes.
package grpcguard
