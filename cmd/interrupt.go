package cmd

import (
	"context"
	"sync"
	"time"
)

// grace is how long a command has to end by itself after ctrl+c, and to say what it has done.
const grace = 300 * time.Millisecond

// ending decides between a command that must not be cut short and the ctrl+c that would. Whichever comes first wins.
type ending struct {
	once      sync.Once
	abandoned bool
}

// insist keeps the process alive until the command returns. It fails if the command has been given up already.
func (e *ending) insist() error {
	e.once.Do(func() {})
	if e.abandoned {
		return context.Canceled
	}
	return nil
}

// await runs a command. Once the context ends it gives up on one that goes on, as a parser or a waiting pipe does.
func (e *ending) await(ctx context.Context, command func() error) error {
	done := make(chan error, 1)
	go func() { done <- command() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(grace):
	}
	e.once.Do(func() { e.abandoned = true })
	if e.abandoned {
		return ctx.Err()
	}
	return <-done
}
