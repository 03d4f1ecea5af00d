// Package e2e tests the real binary against real servers.
package e2e

import (
	"os"
	"testing"

	"lapse/e2e/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }
