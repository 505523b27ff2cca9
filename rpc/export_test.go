package rpc

// ReadTag lets tests try tags that go vet would not let them declare.
var ReadTag = readTag
