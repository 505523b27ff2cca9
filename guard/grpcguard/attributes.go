package grpcguard

import (
	"context"
	"net"
	"strings"

	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// attributes reads the values that `per` names from a call.
type attributes struct {
	ctx      context.Context
	outgoing bool
	message  any // nil for a stream
}

func (a *attributes) Attribute(source, name string) (string, bool) {
	switch source {
	case "metadata", "header":
		return a.metadata(name)
	case "host":
		return a.metadata(":authority")
	case "arg":
		return field(a.message, name)
	case "ip":
		if p, ok := peer.FromContext(a.ctx); ok && !a.outgoing {
			if addr, ok := p.Addr.(*net.TCPAddr); ok {
				return addr.IP.String(), true
			}
		}
	}
	return "", false
}

func (a *attributes) metadata(key string) (string, bool) {
	var values []string
	if a.outgoing {
		md, _ := metadata.FromOutgoingContext(a.ctx)
		values = md.Get(key)
	} else {
		values = metadata.ValueFromIncomingContext(a.ctx, key)
	}
	if len(values) == 0 {
		return "", false
	}
	return values[0], true
}

// field returns the scalar at a path such as "1.user.id", by the names in the .proto file or in JSON.
func field(request any, path string) (string, bool) {
	path, first := strings.CutPrefix(path, "1.")
	typed, ok := request.(proto.Message)
	if !first || !ok {
		return "", false
	}
	for message := typed.ProtoReflect(); ; {
		name, rest, nested := strings.Cut(path, ".")
		fields := message.Descriptor().Fields()
		f := fields.ByName(protoreflect.Name(name))
		if f == nil {
			f = fields.ByJSONName(name)
		}
		switch {
		case f == nil, f.IsList(), f.IsMap(), nested != (f.Message() != nil):
			return "", false
		case nested:
			message, path = message.Get(f).Message(), rest
		case f.Kind() == protoreflect.BytesKind:
			return string(message.Get(f).Bytes()), true
		default:
			return message.Get(f).String(), true
		}
	}
}
