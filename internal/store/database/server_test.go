package database

import (
	"fmt"
	"strings"
	"testing"

	"lapse/internal/testenv"
)

func TestBadServerURLsKeepThePasswordToThemselves(t *testing.T) {
	port, err := testenv.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	for _, scheme := range []string{"postgres", "mysql"} {
		for _, rest := range []string{
			"u:hunter2@127.0.0.1:%d/db", "u:hunter2@127.0.0.1:%d", "u:hunter2/x@127.0.0.1:%d/db", "u:1/hunter2@127.0.0.1:%d/db",
			"u:1#hunter2@127.0.0.1:%d/db", "u:hunter2@127.0.0.1:%d/db?sslmode=x&tls=x",
		} {
			url := scheme + "://" + fmt.Sprintf(rest, port)
			if _, err := Open(t.Context(), Options{URL: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s gave %v", url, err)
			}
		}
	}
}
