package strategy

// Settings is one parsed policy text. The zero value is empty. It is immutable and comparable.
type Settings struct {
	values [20]string
}

// IsZero reports whether s sets no key.
func (s Settings) IsZero() bool { return s == Settings{} }

type spelling map[string]string
