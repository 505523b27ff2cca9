package codec

import (
	"fmt"
	"reflect"
	"strconv"
	"unsafe"
)

func (c *compiler) compileArgs(tuple reflect.Type) (*plan, error) {
	if tuple == nil || tuple.Kind() != reflect.Struct {
		return nil, fmt.Errorf("arguments must be the fields of a struct, not %v", tuple)
	}
	pl := c.newPlan(tuple)
	pl.desc.Kind, pl.desc.Name = KindArgs, ""
	var args []field
	for sf := range tuple.Fields() {
		if !sf.IsExported() {
			continue
		}
		arg, err := c.compile(sf.Type)
		if err != nil {
			return nil, inArgument(err, len(args))
		}
		args = append(args, field{plan: arg, offset: sf.Offset})
		// By position, so that both forms of a contract have one schema.
		pl.desc.Fields = append(pl.desc.Fields, Field{Name: strconv.Itoa(len(args)), Type: arg.index})
	}
	pl.encode = func(w *writer, p unsafe.Pointer) error {
		if err := w.openList(len(args)); err != nil {
			return err
		}
		for i := range args {
			if err := args[i].plan.encode(w, unsafe.Add(p, args[i].offset)); err != nil {
				return inArgument(err, i)
			}
		}
		return nil
	}
	pl.decode = func(r *reader, p unsafe.Pointer) error {
		if err := r.openExactly(len(args), "arguments"); err != nil {
			return err
		}
		for i := range args {
			if err := args[i].plan.decode(r, unsafe.Add(p, args[i].offset)); err != nil {
				return inArgument(err, i)
			}
		}
		return nil
	}
	return pl, nil
}
