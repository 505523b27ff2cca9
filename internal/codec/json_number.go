package codec

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// parseNumber reads a JSON number: as an integer if it is written as one and fits 64 bits.
func parseNumber(literal string) (number, error) {
	if !strings.ContainsAny(literal, ".eE") {
		if n, err := strconv.ParseInt(literal, 10, 64); err == nil {
			return intNumber(n), nil
		}
		if n, err := strconv.ParseUint(literal, 10, 64); err == nil {
			return uintNumber(n), nil
		}
	}
	return parseFloat(literal, 64)
}

func parseFloat(literal string, width int) (number, error) {
	f, err := strconv.ParseFloat(literal, width)
	if err != nil {
		return number{}, fmt.Errorf("%s does not fit float%d", clip(literal), width)
	}
	return floatNumber(f), nil
}

// parseInteger reads a JSON number that is exactly an integer, however it is written: 12, 12.0, 1.2e1.
func parseInteger(literal string) (number, error) {
	const longest = 100
	n, err := parseNumber(literal)
	if err != nil || n.class != classFloat {
		return n, err
	}
	if mantissa, _, _ := strings.Cut(strings.ToLower(literal), "e"); strings.Trim(mantissa, "-0.") == "" {
		return intNumber(0), nil
	}
	// The float may have been rounded, so it only shows that the exact value is cheap to work out.
	if size := math.Abs(math.Float64frombits(n.bits)); size >= 1 && size <= 1<<64 && len(literal) <= longest {
		if exact, ok := new(big.Rat).SetString(literal); ok && exact.IsInt() {
			if exact.Num().IsInt64() {
				return intNumber(exact.Num().Int64()), nil
			}
			if exact.Num().IsUint64() {
				return uintNumber(exact.Num().Uint64()), nil
			}
		}
	}
	return number{}, fmt.Errorf("%s is not an integer of at most 64 bits", clip(literal))
}
