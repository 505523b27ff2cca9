package console_test

import (
	"context"
	"fmt"
	"log"

	"github.com/seawall/seawall/console"
	"github.com/seawall/seawall/registry/location"
)

func Example() {
	reg, err := location.Open("")
	if err != nil {
		log.Fatal(err)
	}
	c, err := console.New(console.Config{Registry: reg})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("Open", c.URL())
	if err := c.Serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}
