module github.com/seawall/seawall/rpc/grpcbridge

go 1.26.7

require (
	github.com/seawall/seawall v0.0.0-20270102063446-42f6d47a832f
	github.com/seawall/seawall/rpc/protobuf v0.0.0-20270102063446-42f6d47a832f
	go.uber.org/goleak v1.3.0
	google.golang.org/genproto/googleapis/rpc v0.0.0-20260817212433-ac3dfec99bb1
	google.golang.org/grpc v1.85.0
	google.golang.org/protobuf v1.36.12
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/gofrs/flock v0.13.2 // indirect
	github.com/maypok86/otter/v2 v2.4.0 // indirect
	github.com/panjf2000/ants/v2 v2.12.1 // indirect
	github.com/vmihailenco/msgpack/v5 v5.4.1 // indirect
	github.com/vmihailenco/tagparser/v2 v2.0.0 // indirect
	github.com/yuin/gopher-lua v1.1.2 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/net v0.65.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/seawall/seawall => ../..

replace github.com/seawall/seawall/rpc/protobuf => ../protobuf
