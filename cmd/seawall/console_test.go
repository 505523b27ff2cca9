package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestConsoleServesUntilInterrupted(t *testing.T) {
	for name, token := range map[string]string{"a new token is printed": "", "a lasting one is not": "0123456789abcdef"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("SEAWALL_CONSOLE_TOKEN", token)
			printed, out := io.Pipe()
			root := newRootCommand()
			root.SetOut(out)
			root.SetArgs([]string{"console", "--addr", "127.0.0.1:0", "--registry", "dir:" + t.TempDir()})
			ctx, interrupt := context.WithCancel(t.Context())
			code := make(chan int, 1)
			go func() {
				defer out.Close()
				code <- execute(ctx, root)
			}()
			defer func() {
				if interrupt(); <-code != 0 {
					t.Error("it did not exit with 0")
				}
			}()

			lines := bufio.NewScanner(printed)
			for lines.Scan() && !strings.HasPrefix(lines.Text(), "Open ") {
				continue
			}
			page, shown, _ := strings.Cut(strings.TrimPrefix(lines.Text(), "Open "), "#token=")
			if (shown == "") == (token == "") {
				t.Errorf("printed %q", lines.Text())
			}
			request, err := http.NewRequest(http.MethodGet, page+"api/status", nil)
			if err != nil {
				t.Fatal(err)
			}
			request.Header.Set("Authorization", "Bearer "+token+shown)
			request.Close = true
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			if response.Body.Close(); response.StatusCode != http.StatusOK {
				t.Errorf("the console answered %s", response.Status)
			}
		})
	}
}
