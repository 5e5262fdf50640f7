// Package e2e drives the built binary, as a user would, against a real API server.
package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var buildFolder string

func TestMain(m *testing.M) {
	var err error
	if buildFolder, err = os.MkdirTemp("", "kytop-e2e"); err != nil {
		panic(err)
	}
	// Each of the many servers and programs would otherwise spin on both cores.
	_ = os.Setenv("GOMAXPROCS", "1")
	status := m.Run()
	stopIdleServers()
	_ = os.RemoveAll(buildFolder)
	os.Exit(status)
}

// binaries has the plain one, and one with the race detector if KYTOP_RACE is set. That takes a C compiler, and ten times the CPU.
var binaries = map[bool]func() (string, error){false: buildOnce("plain", false), true: buildOnce("raced", os.Getenv("KYTOP_RACE") != "")}

func buildOnce(folder string, race bool) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		// Go reuses a test's result until a file that it has looked at changes, and it does not see what the compiler reads.
		if err := filepath.WalkDir("../../..", skipHidden); err != nil {
			return "", err
		}
		path := filepath.Join(buildFolder, folder, "kytop")
		build := exec.Command("go", "build", fmt.Sprintf("-race=%t", race), "-ldflags=-w", "-o", path, "github.com/kytop/kytop")
		build.Env = append(os.Environ(), "GOMAXPROCS=")
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, output)
		}
		return path, nil
	})
}

func skipHidden(_ string, entry fs.DirEntry, err error) error {
	if err == nil && entry.IsDir() && entry.Name() != ".." && strings.HasPrefix(entry.Name(), ".") {
		return fs.SkipDir
	}
	return err
}

// tool returns a variable that names a program. Without it the test is skipped, or fails if KYTOP_REQUIRE lists it.
func tool(t *testing.T, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" && slices.Contains(strings.Fields(os.Getenv("KYTOP_REQUIRE")), variable) {
		t.Fatalf("%s is not set", variable)
	}
	if value == "" {
		t.Skipf("%s is not set: run make test", variable)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// patience is only a bound on failure: nothing here measures time.
const patience = 90 * time.Second

// eventually waits until the condition has no complaint.
func eventually(t *testing.T, complaint func() string) {
	t.Helper()
	deadline := time.Now().Add(patience)
	if short, err := time.ParseDuration(os.Getenv("KYTOP_PATIENCE")); err == nil {
		deadline = time.Now().Add(short)
	}
	// A complaint may run kytop, so asking often would starve what it waits for.
	pause := 30 * time.Millisecond
	for text := complaint(); text != ""; text = complaint() {
		if time.Now().After(deadline) {
			t.Fatal(text)
		}
		time.Sleep(pause)
		pause = min(pause*3/2, 300*time.Millisecond)
	}
}
