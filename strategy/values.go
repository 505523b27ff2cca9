package strategy

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
)

const (
	day         = 24 * time.Hour
	maxDuration = 30 * day
	maxCount    = 1_000_000_000
)

// quoted shows a user's text in a message, cut short.
func quoted(text string) string {
	const most = 80
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "..."
	}
	return strconv.Quote(text)
}

// nearest returns the candidate that word most likely misspells, or "".
func nearest(word string, candidates []string) string {
	if len(word) > 64 {
		return ""
	}
	word = strings.ToLower(word)
	best, least := "", min(2, len(word)/3)+1
	for _, c := range candidates {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(c)); d < least {
			best, least = c, d
		}
	}
	return best
}

func unknownFor(what, word, meant string) error {
	return fmt.Errorf("unknown %s %s (did you mean %q?)", what, quoted(word), meant)
}

func unknown(what, word string, candidates []string) error {
	if near := nearest(word, candidates); near != "" {
		return unknownFor(what, word, near)
	}
	return fmt.Errorf("unknown %s %s (use one of: %s)", what, quoted(word), strings.Join(candidates, ", "))
}

// parseChoice returns the index of text among names.
func parseChoice(text string, names ...string) (int, error) {
	i := slices.Index(names, strings.ToLower(text))
	if i < 0 {
		return 0, unknown("value", text, names)
	}
	return i, nil
}

func parseFlag(text string) (bool, error) {
	i, err := parseChoice(text, "true", "false", "on", "off", "yes", "no")
	return i%2 == 0, err
}

func parseCount(text string, least, most int) (int, error) {
	// Some JSON writers spell every number as a float.
	n, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%s is not a whole number from %d to %d", quoted(text), least, most)
	}
	return n, nil
}

// parseNumber reads plain decimals only: no sign, exponent, infinity or NaN.
func parseNumber(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && strings.Trim(text, "0123456789.") == ""
}

func formatNumber(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func parseShare(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(text, "%")
	n, ok := parseNumber(strings.TrimSpace(number))
	if !isPercent || !ok || n < 0.0001 || n > 100 {
		return 0, fmt.Errorf("%s is not a percentage above 0%% and at most 100%%, such as 50%%", quoted(text))
	}
	return math.Round(n*1e4) / 1e6, nil
}

func formatShare(share float64) string { return formatNumber(math.Round(share*1e6)/1e4) + "%" }

func parseDuration(text string, least time.Duration) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if _, bare := parseNumber(text); err != nil && bare && len(text) < 20 {
		return 0, fmt.Errorf("%s needs a unit (did you mean %sms or %ss?)", text, text, text)
	}
	if err != nil {
		return 0, fmt.Errorf("%s is not a duration, such as 500ms, 2s, 5m or 1h", quoted(text))
	}
	if d < least || d > maxDuration {
		return 0, fmt.Errorf("%s is not between %s and %s", quoted(text), formatDuration(least), formatDuration(maxDuration))
	}
	return d, nil
}

// formatDuration uses the largest unit that fits exactly: 90s, where the standard form is 1m30s.
func formatDuration(d time.Duration) string {
	if d == 0 {
		return "0"
	}
	names := [...]string{"h", "m", "s", "ms", "us"}
	for i, unit := range [...]time.Duration{time.Hour, time.Minute, time.Second, time.Millisecond, time.Microsecond} {
		if d%unit == 0 {
			return strconv.FormatInt(int64(d/unit), 10) + names[i]
		}
	}
	return strconv.FormatInt(int64(d), 10) + "ns"
}

func parseRange(text string, least time.Duration) (Range, error) {
	low, high, grows := strings.Cut(text, "..")
	if grows {
		least = max(least, time.Microsecond) // doubling would never leave zero
	} else {
		high = low
	}
	var r Range
	var err error
	if r.Min, err = parseDuration(low, least); err != nil {
		return r, err
	}
	if r.Max, err = parseDuration(high, least); err == nil && r.Max < r.Min {
		err = fmt.Errorf("%s shrinks: write the shorter pause first", quoted(text))
	}
	return r, err
}

// String returns the range as a policy spells it.
func (r Range) String() string {
	if r.Min == r.Max {
		return formatDuration(r.Min)
	}
	return formatDuration(r.Min) + ".." + formatDuration(r.Max)
}
