package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/seawall/seawall/rpc/gateway"
)

// BenchmarkGateway has one HTTP client on loopback, and a provider on the in-memory network.
func BenchmarkGateway(b *testing.B) {
	f, _ := serve(b, gateway.Config{})
	records := make([]string, 20_000)
	for i := range records {
		records[i] = fmt.Sprintf(`"%d":{"ID":%[1]d,"name":"a user with a fair name"}`, i)
	}
	for _, c := range []struct{ name, path, body string }{
		{"small", get, "[42]"},
		{"text-1MiB", "/shop.Users/Echo", `[{"Any":"` + strings.Repeat("x", 1<<20) + `"}]`},
		{"records-1MiB", "/shop.Users/Echo", `[{"ByID":{` + strings.Join(records, ",") + `}}]`},
		{"stream-out-10k", count, "[10000,false]"},
		{"stream-in-10k", sum, "[0]\n" + strings.Repeat("12345\n", 10_000)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				response, err := f.http.Post("http://"+f.addr+c.path, "", strings.NewReader(c.body))
				must(b, err)
				_, err = io.Copy(io.Discard, response.Body)
				if response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
					b.Fatal(response.Status, err)
				}
			}
		})
	}
}
