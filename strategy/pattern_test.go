package strategy

import "testing"

func TestPattern(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"a", "a", true}, {"a", "A", false}, {"a", "ab", false}, {"*", "", true},
		{"GET /api/*", "GET /api/a/b", true}, {"GET /api/*", "GET /api", false},
		{"a*a", "a", false}, {"a*b*b", "abb", true}, {"a*b*b", "ab", false},
		{`select \* from t`, "select * from t", true}, {`select \* from t`, "select x from t", false},
	} {
		if got := NewPattern(c.pattern).Matches(c.name); got != c.want {
			t.Errorf("%q on %q: got %v", c.pattern, c.name, got)
		}
	}
	if name, ok := NewPattern(`a\*`).Literal(); name != "a*" || !ok {
		t.Errorf("got %q, %v", name, ok)
	}
}

func TestMatcher(t *testing.T) {
	m, err := Match{Exact: []string{"a"}, Prefix: []string{"b-"}, Regex: []string{"c|c[0-9]+"}}.Compile()
	if err != nil {
		t.Fatal(err)
	}
	for value, want := range map[string]bool{"a": true, "ab": false, "b-1": true, "c12": true, "xc1": false, "c1x": false} {
		if m.Matches(value) != want {
			t.Errorf("%q: want %v", value, want)
		}
	}
}
