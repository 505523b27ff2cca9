package redisquota_test

import (
	"log"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/guard/redisquota"
	"github.com/seawall/seawall/guard/rulefile"
)

func ExampleNew() {
	rules, err := rulefile.Load("rules.yaml")
	if err != nil {
		log.Fatal(err)
	}
	client := redis.NewUniversalClient(&redis.UniversalOptions{Addrs: []string{"127.0.0.1:6379"}})
	g, err := guard.New(guard.Config{App: "web", Rules: rules, Quota: redisquota.New(client)})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	defer g.Close()
}
