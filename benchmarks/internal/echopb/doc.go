// Package echopb is the generated protobuf and gRPC code of echo.proto.
package echopb

//go:generate go run github.com/bufbuild/buf/cmd/buf@v1.75.0 generate
