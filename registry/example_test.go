package registry_test

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/seawall/seawall/registry"
)

func ExampleStatic() {
	reg := registry.Static("127.0.0.1:7002", " 127.0.0.1:7001", "127.0.0.1:7002", "")
	instances, _ := registry.List(context.Background(), reg, "shop.Users")
	for _, inst := range instances {
		fmt.Println(inst.Addr)
	}
	// Output:
	// 127.0.0.1:7001
	// 127.0.0.1:7002
}

func ExampleDir() {
	ctx := context.Background()
	path, _ := os.MkdirTemp("", "registry")
	defer os.RemoveAll(path)

	reg, err := registry.Dir(path)
	if err != nil {
		panic(err)
	}
	withdraw, err := reg.Announce(ctx, registry.Instance{ID: "users-1", Addr: ":7001", Services: []string{"shop.Users"}})
	if err != nil {
		panic(err)
	}
	instances, err := registry.List(ctx, reg, "shop.Users")
	fmt.Println(instances[0].Addr, err, withdraw(ctx))
	// Output: 127.0.0.1:7001 <nil> <nil>
}

func ExampleStore() {
	ctx := context.Background()
	path, _ := os.MkdirTemp("", "registry")
	defer os.RemoveAll(path)
	store, err := registry.Dir(path)
	if err != nil {
		panic(err)
	}

	doc, err := store.Get(ctx, registry.AppKey("web"))
	if err != nil {
		panic(err)
	}
	doc.Author, doc.Body = "ops", []byte("version: 1\n")
	saved, err := store.Put(ctx, registry.AppKey("web"), doc)
	fmt.Println(saved.Version, err)

	_, err = store.Put(ctx, registry.AppKey("web"), doc) // doc is out of date now
	fmt.Println(errors.Is(err, registry.ErrConflict))
	// Output:
	// 1 <nil>
	// true
}
