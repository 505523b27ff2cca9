package codec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// FromJSON encodes a JSON text as a value of the type. An unknown field, a wrong type or a number that does not
// fit is an error that says where it is.
func (s *Schema) FromJSON(text []byte) ([]byte, error) {
	tree, err := parseJSON(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if err != nil {
		return nil, err
	}
	if root := s.root(); tree == nil && root.Kind == KindArgs && len(root.Fields) > 0 {
		return nil, errors.New("got null, want a list of the arguments")
	}
	return s.encode(tree, true)
}

func parseJSON(text []byte) (tree any, err error) {
	if !utf8.Valid(text) { // encoding/json would replace the bytes without a word.
		return nil, errors.New("invalid JSON: the text is not UTF-8")
	}
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	if err := dec.Decode(&tree); errors.Is(err, io.EOF) {
		return nil, errors.New("invalid JSON: the text is empty")
	} else if err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	if len(bytes.TrimSpace(text[dec.InputOffset():])) > 0 {
		return nil, errors.New("invalid JSON: more text follows the value")
	}
	return tree, nil
}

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
	f, err := parseFloat(literal, 64)
	return floatNumber(f), err
}

func parseFloat(literal string, width int) (float64, error) {
	f, err := strconv.ParseFloat(literal, width)
	if err != nil {
		return 0, fmt.Errorf("%s does not fit float%d", clip(literal), width)
	}
	return f, nil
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
