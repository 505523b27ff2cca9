package control_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/seawall/seawall/live/control"
	"github.com/seawall/seawall/registry"
	"github.com/seawall/seawall/strategy"
)

func ExampleEditor_Edit() {
	dir, err := os.MkdirTemp("", "registry")
	if err != nil {
		log.Fatal(err)
	}
	store, err := registry.Dir(dir)
	if err != nil {
		log.Fatal(err)
	}
	keys, err := strategy.Parse("breaker=open")
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()

	editor := &control.Editor{Store: store}
	result, err := editor.Edit(ctx, "", control.Options{Author: "deploy"}, func(d *control.Draft) error {
		return d.SetPolicy("shop.Users/Get", keys, 0)
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Changes)
	os.RemoveAll(dir)
	// Output:
	// override shop.Users/Get
	//   + breaker=open
}
