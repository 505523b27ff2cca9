package rpc

import (
	"context"
	"reflect"
	"unsafe"
)

// Calling through reflection costs a struct contract a sixth of a small call. The commonest
// signature, func(ctx, *Request) (*Reply, error), can do without: Go passes all pointers alike, so
// one func serves every such type, just as the compiler shares one instance of a generic func
// between them. A frame's arguments are then a struct of that one pointer.

type pointerFunc = func(context.Context, unsafe.Pointer) (unsafe.Pointer, error)

func (m *method) passesPointers() bool {
	return m.form == 0 && m.fn.NumIn() == 2 && m.fn.NumOut() == 2 &&
		m.fn.In(1).Kind() == reflect.Pointer && m.fn.Out(0).Kind() == reflect.Pointer
}

func pointerIn(v reflect.Value) *unsafe.Pointer {
	return (*unsafe.Pointer)(unsafe.Pointer(v.UnsafeAddr()))
}

// asFunc returns the func that fn holds as an F, which must differ from it only in what its pointers point to.
func asFunc[F any](fn reflect.Value) F {
	var f F
	reflect.NewAt(fn.Type(), unsafe.Pointer(&f)).Elem().Set(fn)
	return f
}

// pointerStub is makeFunc for a method that passes pointers.
func (k *caller) pointerStub() reflect.Value {
	stub := func(ctx context.Context, request unsafe.Pointer) (reply unsafe.Pointer, err error) {
		f := k.acquire()
		*pointerIn(f.args) = request
		if err = k.call(ctx, f); err == nil {
			reply = *pointerIn(f.result)
		}
		k.release(f)
		return reply, err
	}
	return reflect.NewAt(k.fn, unsafe.Pointer(&stub)).Elem()
}

// pointerHandler runs the implementation of a method that passes pointers: a func field, or else impl's method.
func pointerHandler(impl, field reflect.Value, name string) runFunc {
	var call pointerFunc
	if field.IsValid() {
		call = asFunc[pointerFunc](field)
	} else {
		if impl.Kind() != reflect.Pointer { // a pointer has the methods of its value too
			pointer := reflect.New(impl.Type())
			pointer.Elem().Set(impl)
			impl = pointer
		}
		found, _ := impl.Type().MethodByName(name)
		method, receiver := asFunc[func(unsafe.Pointer, context.Context, unsafe.Pointer) (unsafe.Pointer, error)](found.Func), impl.UnsafePointer()
		call = func(ctx context.Context, request unsafe.Pointer) (unsafe.Pointer, error) {
			return method(receiver, ctx, request)
		}
	}
	return func(ctx context.Context, f *serveFrame) (err error) {
		*pointerIn(f.result), err = call(ctx, *pointerIn(f.args))
		return err
	}
}
