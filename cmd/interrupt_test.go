package cmd

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestCtrlCGivesUpOnACommandWhichThenMayNotWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		var e ending
		resume, insisted := make(chan struct{}), make(chan error)
		err := e.await(ctx, func() error {
			interrupt()
			<-resume
			insisted <- e.insist()
			return nil
		})
		close(resume)
		if late := <-insisted; !errors.Is(err, context.Canceled) || late == nil {
			t.Errorf("it ended with %v, and a late write got %v", err, late)
		}
	})
}

func TestCtrlCWaitsForAWriteUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		var e ending
		err := e.await(ctx, func() error {
			refused := e.insist()
			interrupt()
			time.Sleep(time.Minute)
			return errors.Join(refused, findings)
		})
		if !errors.Is(err, findings) || errors.Is(err, context.Canceled) {
			t.Errorf("it ended with %v", err)
		}
	})
}
