package rulefile_test

import (
	"log"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/rulefile"
)

func ExampleWatch() {
	g, err := guard.New(guard.Config{App: "web"})
	if err != nil {
		log.Fatal(err)
	}
	watcher, err := rulefile.Watch(g, "rules.yaml")
	if err != nil {
		log.Fatal(err)
	}
	defer watcher.Close()
}
