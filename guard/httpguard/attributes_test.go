package httpguard

import (
	"math/rand/v2"
	"net/url"
	"testing"
)

// If the guard and the handler read different values, a client can dodge its limit.
func TestQueryValueAgreesWithNetURL(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "a=", "%61", "b", "=", "&", "&", ";", "+", "%", "%zz", "%26"}
	for range 20000 {
		var u url.URL
		for range random.IntN(9) {
			u.RawQuery += parts[random.IntN(len(parts))]
		}
		if got, want := queryValue(u.RawQuery, "a"), u.Query().Get("a"); got != want {
			t.Fatalf("%q: got %q, want %q", u.RawQuery, got, want)
		}
	}
}
