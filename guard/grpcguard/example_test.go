package grpcguard_test

import (
	"log"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/grpcguard"
)

func Example() {
	g, err := guard.New(guard.Config{App: "users"})
	if err != nil {
		log.Fatal(err)
	}
	creds := credentials.NewTLS(nil)

	server := grpc.NewServer(
		grpc.ChainUnaryInterceptor(grpcguard.UnaryServer(g)),
		grpc.ChainStreamInterceptor(grpcguard.StreamServer(g)))
	conn, err := grpc.NewClient("localhost:7001", grpc.WithTransportCredentials(creds),
		grpc.WithChainUnaryInterceptor(grpcguard.UnaryClient(g)),
		grpc.WithChainStreamInterceptor(grpcguard.StreamClient(g)))
	if err != nil {
		log.Fatal(err)
	}
	conn.Close()
	server.Stop()
	g.Close()
}
