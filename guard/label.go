package guard

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/seawall/seawall/strategy"
)

const (
	maxValueLabel    = 64
	maxResourceLabel = 512
)

// display returns text as statistics show it: valid UTF-8 of bounded length that shares no memory
// with the request. Text that had to be altered ends in a digest, so that it stays distinct.
func display(text string, limit int) string {
	if len(text) <= limit && utf8.ValidString(text) {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:min(len(text), limit)], "") + "…" + digest(text)
}

// digest stands for text, alike on every instance.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "#" + hex.EncodeToString(sum[:6])
}

// holdsSecrets reports whether an attribute's values are likely credentials, which no console may show.
func holdsSecrets(per strategy.Per) bool {
	name := strings.ToLower(per.Name)
	words := []string{"authorization", "cookie", "credential", "jwt", "key", "password", "secret", "session", "token"}
	return per.Source == "cookie" || slices.ContainsFunc(words, func(w string) bool { return strings.Contains(name, w) })
}
