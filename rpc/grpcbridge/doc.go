// Package grpcbridge converts errors and metadata between gRPC and Seawall, so that code written for
// either runs on the other while services move over one at a time.
//
//	Code written for   runs on            with
//	Seawall            a gRPC server      ServerOptions
//	Seawall            a gRPC client      DialOptions
//	gRPC               a Seawall server   ServerInterceptor
//	gRPC               a Seawall client   ClientInterceptor
package grpcbridge
