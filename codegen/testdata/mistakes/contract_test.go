package mistakes

// want: InTest is in a test file
//
//rpc:service name=m.InTest
type InTest interface{}
