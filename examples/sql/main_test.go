package main

import (
	"log"
	"os"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func Example() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// healthy, 8 callers: 8 answered, 0 refused, 0 failed
	// hanging, 50 callers: 8 stuck, 42 refused at once
	// other statements still run: true
	// the hang ends: 8 answered, 42 refused, 0 failed
	// recovered, 8 callers: 8 answered, 0 refused, 0 failed
}
