package rpc

import "reflect"

// Items lets the runtime range over an iter.Seq2[T, error], and yield to one, through a variable
// that it knows only as a reflect.Value. Generated code supplies one for each T; without it
// reflection does the same at several times the cost for each item.
type Items struct {
	typ reflect.Type
	// each ranges over seq, storing each T in item and calling next with its error.
	each func(seq, item reflect.Value, next func(error) bool)
	// yielder returns a func that calls yield with item and its own argument.
	yielder func(yield, item reflect.Value) func(error) bool
}

// ItemsOf returns the Items of streams of T.
func ItemsOf[T any]() Items {
	return Items{
		typ: reflect.TypeFor[T](),
		each: func(seq, item reflect.Value, next func(error) bool) {
			slot := convert[*T](item.Addr())
			convert[func(func(T, error) bool)](seq)(func(v T, err error) bool {
				*slot = v
				return next(err)
			})
		},
		yielder: func(yield, item reflect.Value) func(error) bool {
			slot, typed := convert[*T](item.Addr()), convert[func(T, error) bool](yield)
			return func(err error) bool { return typed(*slot, err) }
		},
	}
}

func convert[T any](v reflect.Value) T {
	typed, _ := reflect.TypeAssert[T](v.Convert(reflect.TypeFor[T]()))
	return typed
}

func reflectedItems() Items {
	return Items{
		each: func(seq, item reflect.Value, next func(error) bool) {
			goOn, stop := []reflect.Value{reflect.ValueOf(true)}, []reflect.Value{reflect.ValueOf(false)}
			seq.Call([]reflect.Value{reflect.MakeFunc(seq.Type().In(0), func(in []reflect.Value) []reflect.Value {
				if item.Set(in[0]); next(errorOf(in[1])) {
					return goOn
				}
				return stop
			})})
		},
		yielder: func(yield, item reflect.Value) func(error) bool {
			return func(err error) bool { return yield.Call([]reflect.Value{item, errorValue(err)})[0].Bool() }
		},
	}
}
