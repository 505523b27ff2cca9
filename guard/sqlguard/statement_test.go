package sqlguard_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/seawall/seawall/guard/sqlguard"
)

func ExampleStatement() {
	fmt.Println(sqlguard.Statement("SELECT name FROM users\n WHERE id IN (1, 2, 3) AND city = 'Oslo' -- report"))
	// Output: SELECT name FROM users WHERE id IN (?) AND city = ?
}

func TestStatement(t *testing.T) {
	for query, want := range map[string]string{
		" \r\n;": "",
		"SELECT a1\r\n\tFROM t2 /* trace=7 */ WHERE b=-1.5e-3;":      "SELECT a1 FROM t2 WHERE b=?",
		"SELECT a-1, b, 0xff, .5 + x'00' FROM t":                     "SELECT a-?, b, ? + ? FROM t",
		"UPDATE t SET a = 'it''s', b = NULL WHERE c IS NULL":         "UPDATE t SET a = ?, b = ? WHERE c IS NULL",
		"INSERT INTO t (a, b) VALUES ( $1, true ), ($3,NULL),(-1,2)": "INSERT INTO t (a, b) VALUES (?)",
		"INSERT INTO t VALUES (1, now()), (2, now())":                "INSERT INTO t VALUES (?, now())",
		"SELECT $$a'b$$, $x$ $$ $x$::text":                           "SELECT ?::text",
		"SELECT `a b` FROM t WHERE a IN (@p1, @p2, :3, ?4) OR :b":    "SELECT `a b` FROM t WHERE a IN (?) OR :b",
		`SELECT "u"."id" FROM "u" WHERE name = "secret"`:             `SELECT "u"."id" FROM "u" WHERE name = ?`,
		`SELECT 'a\\', b`:                  `SELECT ?, b`,
		`SELECT 'it\'s secret', 'secret'`:  `SELECT …`,
		"SELECT a # it's\n, 'secret'":      `SELECT a …`,
		`SELECT q'[it's secret]'`:          `SELECT …`,
		`SELECT /* /* */ ' */ 'secret'`:    `SELECT …`,
		`SELECT a #> '{b}' WHERE 'unended`: `SELECT a #> ? WHERE …`,
		"SELECT naïve)":                    "SELECT naïve)",
	} {
		if got := sqlguard.Statement(query); got != want {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
}

func TestNoStringReachesTheName(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(parts ...string) (text string) {
		for range random.IntN(6) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 20000 {
		var query string
		for range 3 {
			query += pick("(", ")", ",", " ", "a ", "-1 ", "= ", "? ", "/* ' */", "-- '\n") +
				"'" + pick("secret", "''", `\'`, `\\`, `"`, "--", "/*", "$$", "\n") + "' "
		}
		if name := sqlguard.Statement(query); strings.Contains(name, "secret") {
			t.Fatalf("%q is named %q", query, name)
		}
	}
}

func BenchmarkStatement(b *testing.B) {
	for name, query := range map[string]string{
		"short":      "SELECT id, name, city FROM users WHERE id = ? AND deleted IS NULL",
		"10000-rows": "INSERT INTO t (a, b) VALUES (0, '')" + strings.Repeat(", (12345, 'some text')", 10000),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(query)))
			b.ReportAllocs()
			for b.Loop() {
				sqlguard.Statement(query)
			}
		})
	}
}
