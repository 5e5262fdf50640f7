//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/creack/pty"

	"github.com/kytop/kytop/cmd"
	"github.com/kytop/kytop/cmd/internal/testcluster"
)

// soakPeak is the most resident memory that the soak may take, in MB.
const soakPeak = 400

// soak runs the dashboard in this process, where its heap and goroutines can be read, and tours the panes and a long
// history while reports and a cleanup policy's status are rewritten and objects come and go. It fails if either grows.
func (b *bench) soak(length time.Duration) error {
	if err := inTurn(b.writeLongHistory, b.addSweeper); err != nil {
		return err
	}
	keyboard, terminal, err := pty.Open()
	if err == nil {
		err = pty.Setsize(keyboard, &pty.Winsize{Cols: 120, Rows: 36})
	}
	if err != nil {
		return err
	}
	go func() { _, _ = io.Copy(io.Discard, keyboard) }()
	ended := make(chan int)
	go func() {
		ended <- cmd.Main([]string{"kytop", "--kubeconfig", b.kubeconfig, "--config", os.DevNull, "--readonly"}, terminal, terminal,
			os.Stderr)
	}()
	stop := b.churn(50, b.reports/10)
	const samples = 10
	var heaps, goroutines []float64
	fmt.Print("| After | Live heap | Goroutines |\n| --- | --- | --- |\n")
	for sample, began := 1, time.Now(); sample <= samples && err == nil; sample++ {
		for time.Since(began) < length*time.Duration(sample)/samples && err == nil {
			err = b.tour(keyboard)
		}
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		heaps, goroutines = append(heaps, float64(memory.HeapAlloc)/1e6), append(goroutines, float64(runtime.NumGoroutine()))
		fmt.Printf("| %s | %.1f MB | %.0f |\n", time.Since(began).Round(time.Second), heaps[sample-1], goroutines[sample-1])
	}
	peak := peakMegabytes(os.Getpid())
	fmt.Printf("\nAt %.0f report updates a second, with a peak of %.0f MB resident.\n", stop(), peak)
	_, _ = keyboard.WriteString("q")
	if status := <-ended; err != nil || status != 0 {
		return cmp.Or(err, fmt.Errorf("kytop exited %d", status))
	}
	for _, series := range [][]float64{heaps, goroutines} {
		if slices.Min(series[samples-3:]) > 1.15*slices.Max(series[1:4]) {
			return errors.New("the heap or the goroutines grew")
		}
	}
	if peak > soakPeak {
		return fmt.Errorf("the peak is over %d MB", soakPeak)
	}
	return nil
}

func (b *bench) tour(keyboard io.Writer) error {
	name := fmt.Sprintf("passing-%d", time.Now().UnixNano())
	err := b.create(`{"apiVersion":"v1","kind":"ConfigMap",`+
		`"metadata":{"name":%q,"namespace":"default","labels":{"cleanup.kyverno.io/ttl":"1m"}}}`, name)
	for _, keys := range []string{"2", "3", "4", "5", "6b\r", "j", "7", "8", ":history\r", "", "", "j", "1", "", "", ""} {
		_, _ = io.WriteString(keyboard, keys)
		err = cmp.Or(err, b.stampSweeper())
		time.Sleep(500 * time.Millisecond)
	}
	client, findErr := b.server.Resource("configmaps", "default")
	if err = cmp.Or(err, findErr, b.ctx.Err()); err != nil {
		return err
	}
	return testcluster.Remove(client, name)
}
