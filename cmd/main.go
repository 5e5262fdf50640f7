// Package cmd is kytop's command line.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/tui"
	"github.com/kytop/kytop/views"
)

// exitStatus ends a command that has said all there is to say.
type exitStatus int

const (
	failed     exitStatus = 1
	findings   exitStatus = 2
	incomplete exitStatus = 3
)

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// klog would write over the dashboard. What matters in it reaches the user as a source's state.
var silenceKlog = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

// Main runs kytop with a process's arguments, its name first, and returns the exit status.
func Main(args []string, stdin, stdout, stderr *os.File) int {
	silenceKlog()
	tuneRuntime()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	err := a.ending.await(ctx, func() error { return a.execute(ctx, args) })
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if _, told := errors.AsType[*tui.Interrupted](err); ctx.Err() != nil && !told {
		err = errors.New("interrupted")
	}
	for line := range strings.Lines("kytop: " + err.Error()) {
		a.printNote(line)
	}
	if _, unreachable := errors.AsType[*kube.ConnectError](err); unreachable {
		a.printNote("To look around without a cluster, run: kytop --demo")
	}
	return int(failed)
}

func (a *app) execute(ctx context.Context, args []string) (err error) {
	// Go would exit 2 on a panic, which scripts take for findings.
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(a.stderr, "kytop: internal error: %v\n%s", cause, debug.Stack())
			err = failed
		}
	}()
	root := a.root(args[0])
	root.SetArgs(args[1:])
	return root.ExecuteContext(ctx)
}

// printNote writes a line that is not data. It may quote the cluster, so it is cleaned.
func (a *app) printNote(text string) {
	fmt.Fprintln(a.stderr, strings.TrimRight(views.Clean(text), " "))
}
