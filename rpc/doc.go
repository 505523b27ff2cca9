// Package rpc is what programs import: contracts, [Server] and [Client].
//
// A contract is a struct of funcs with rpc tags, or an interface with //rpc: directives from which
// `seawall gen` writes stubs. A provider calls [Register] and [Server.Serve]; a consumer calls
// [Bind], and then plain Go functions. What happens when a call fails is the method's policy,
// which docs/policy.md describes.
//
// The package assembles the parts and holds no policy logic of its own.
package rpc
