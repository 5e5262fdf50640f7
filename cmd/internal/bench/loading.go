//go:build linux

package main

import "time"

func (b *bench) load(kytop string) (cost, error) {
	p, err := b.start(kytop)
	if err != nil {
		return cost{}, err
	}
	defer p.Close()
	return cost{took: p.sees(loaded), megabytes: p.peakMegabytes()}, p.err
}

// measureLoading has the raw read and both builds in each round, as the server's speed drifts. Each takes every place in the order as often.
func (b *bench) measureLoading() error {
	var ownRatios, lastRatios []float64
	var own, last cost
	var raw time.Duration
	turns := []func() error{
		func() (err error) { raw, err = b.rawRead(); return err },
		func() (err error) { own, err = b.load(b.kytop); return err },
		func() (err error) { last, err = b.load(b.lastRelease); return err },
	}
	for round := range len(turns) * b.rounds {
		if err := inTurn(rotated(turns, round)...); err != nil {
			return err
		}
		ownRatios, lastRatios = append(ownRatios, own.took.Seconds()/raw.Seconds()), append(lastRatios, last.took.Seconds()/raw.Seconds())
	}
	compare("Everything loaded, against the raw read", "%.2f", ownRatios, lastRatios, 1.05)
	if tenth := b.tenth; tenth.took > 0 {
		atMost("Time to load, against a tenth of the reports", "%.1f times", own.took.Seconds()/tenth.took.Seconds(), 10, tenth.took.String())
		atMost("Memory to load, against a tenth", "%.1f times", own.megabytes/tenth.megabytes, 10, "")
	}
	return nil
}
