package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall/internal/testenv"
)

func TestOnTheFolderRegistry(t *testing.T) {
	shop := open(t, settings{registry: "dir:" + t.TempDir()})
	await(t, "POST", shop+"/buy/mug?quantity=1", "You paid $12.00")
	await(t, "POST", shop+"/toggle/shop-stock", ">stopped<")
	await(t, "GET", shop, "stock unknown")
	await(t, "POST", shop+"/toggle/shop-stock", "Tea shop")
	await(t, "GET", shop, ">2 left")
}

func TestOnConsulAndRedis(t *testing.T) {
	s := settings{registry: "consul://" + testenv.Consul(t).Addr, redis: testenv.Redis(t).Addr}
	shop := open(t, s)
	await(t, "POST", shop+"/buy/mug?quantity=1", "You paid $12.00")
	await(t, "POST", shop+"/buy/tea?quantity=1", "great demand")

	client := redis.NewClient(&redis.Options{Addr: s.redis})
	defer client.Close()
	if keys, err := client.Keys(t.Context(), "*").Result(); err != nil || len(keys) == 0 {
		t.Errorf("Redis holds no count: %q, %v", keys, err)
	}
}

// open runs the shop until the test ends, and returns its URL.
func open(t *testing.T, s settings) (url string) {
	s.addr = "127.0.0.1:0"
	ctx, stop := context.WithCancel(context.Background())
	printed, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- run(ctx, s, out)
		out.Close()
	}()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	defer printed.Close()
	if _, err := fmt.Fscanf(printed, "Shop: %s", &url); err != nil {
		t.Fatal(err)
	}
	return url
}

// await repeats a request until its answer has the text.
func await(t *testing.T, method, url, text string) {
	t.Helper()
	defer http.DefaultClient.CloseIdleConnections()
	var page []byte
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
		if err != nil {
			t.Fatal(err)
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		page, err = io.ReadAll(resp.Body)
		resp.Body.Close()
		if err == nil && strings.Contains(string(page), text) {
			return
		}
	}
	t.Fatalf("%s %s never gave %q; the last answer was:\n%s", method, url, text, page)
}
