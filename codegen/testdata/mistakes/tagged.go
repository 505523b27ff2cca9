//go:build sometimes

package mistakes

// want: Tagged is in a file that build constraints leave out
//
//rpc:service name=m.Tagged
type Tagged interface{}
