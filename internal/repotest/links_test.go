package repotest

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func prose(t *testing.T, page string) string {
	t.Helper()
	return regexp.MustCompile("(?ms)^ *```.*?^ *```$").ReplaceAllString(read(t, page), "")
}

// anchors returns the page's headings as GitHub spells them in links.
func anchors(t *testing.T, page string) []string {
	t.Helper()
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	var found []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose(t, page), -1) {
		found = append(found, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return found
}

func TestLinksResolve(t *testing.T) {
	code, link := regexp.MustCompile("`[^`\n]*`"), regexp.MustCompile(`\]\(([^)\s:]+)\)`)
	for _, page := range files(t, "*.md") {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(prose(t, page), ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if _, err := os.Stat(path.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, target)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, which has no heading #%s", page, target, anchor)
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := read(t, "README.md")
	for _, page := range files(t, "*.md") {
		if path.Dir(page) == "docs" && !strings.Contains(readme, "]("+page+") |") {
			t.Errorf("README.md's table has no row for %s", page)
		}
	}
}
