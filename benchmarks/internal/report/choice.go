package report

import (
	"flag"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Choice declares a flag that picks items by a list of names or patterns, such as "tls-*,nested".
// The items keep their order. Without the flag, those for which usual is true are picked; nil picks all.
func Choice[T any](flagName string, items []T, name func(T) string, usual func(T) bool) *[]T {
	var names []string
	var chosen []T
	for _, item := range items {
		names = append(names, name(item))
		if usual == nil || usual(item) {
			chosen = append(chosen, item)
		}
	}
	flag.Func(flagName, "comma-separated `names` or patterns with *: "+strings.Join(names, ", "), func(list string) error {
		picked := map[string]bool{}
		for pattern := range strings.SplitSeq(strings.ToLower(list), ",") {
			matches := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
				ok, _ := path.Match(strings.TrimSpace(pattern), name) // a bad pattern matches nothing
				return !ok
			})
			if len(matches) == 0 {
				return fmt.Errorf("%q matches none of %s", pattern, strings.Join(names, ", "))
			}
			for _, match := range matches {
				picked[match] = true
			}
		}
		chosen = slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !picked[name(item)] })
		return nil
	})
	return &chosen
}
