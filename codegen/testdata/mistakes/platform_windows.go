package mistakes

// want: Windows is in a file named for one platform
//
//rpc:service name=m.Windows
type Windows interface{}
