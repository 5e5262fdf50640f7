package latency

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const (
	// LargestScrape is the most that is read of one page of metrics.
	LargestScrape = 64 << 20
	// batchSize is how much text is parsed at once. The parser keeps all that it reads, at many times its size.
	batchSize = 32 << 10
)

// ErrTooLarge refuses a page of more than LargestScrape.
var ErrTooLarge = fmt.Errorf("its metrics are over the limit of %d MiB", LargestScrape>>20)

// sample is one line of a page.
type sample struct {
	labels []*dto.LabelPair
	value  float64
}

func (s sample) count() int64 { return int64(s.value) }

func (s sample) lookup(label string) (value string, found bool) {
	for _, pair := range s.labels {
		if pair.GetName() == label {
			return pair.GetValue(), true
		}
	}
	return "", false
}

func (s sample) label(name string) string {
	value, _ := s.lookup(name)
	return value
}

// Parse reads a page of metrics as it arrives, and keeps only sums.
func Parse(page io.Reader) (Counts, error) {
	limited := &io.LimitedReader{R: page, N: LargestScrape + 1}
	lines := bufio.NewScanner(limited)
	reading := newReading()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	var batch bytes.Buffer
	var err error
	for err == nil && lines.Scan() {
		// Without its TYPE comment each line stands alone, so a batch may end anywhere.
		if line := lines.Bytes(); reading.wants(nameOf(line)) {
			batch.Write(line)
			batch.WriteByte('\n')
		}
		if batch.Len() >= batchSize {
			err = reading.take(&parser, &batch)
		}
	}
	switch {
	case limited.N <= 0:
		return Counts{}, ErrTooLarge
	case errors.Is(lines.Err(), bufio.ErrTooLong):
		return Counts{}, errors.New("its answer is not a page of metrics: a line is too long")
	case lines.Err() != nil:
		return Counts{}, lines.Err()
	}
	if err = errors.Join(err, reading.take(&parser, &batch)); err != nil {
		return Counts{}, fmt.Errorf("its answer is not a page of metrics: %w", err)
	}
	return reading.counts(), nil
}

// nameOf is the metric that a line is about. A comment has none.
func nameOf(line []byte) []byte {
	if end := bytes.IndexAny(line, "{ \t#"); end >= 0 {
		return line[:end]
	}
	return line
}

func (r *reading) take(parser *expfmt.TextParser, batch *bytes.Buffer) error {
	defer batch.Reset()
	families, err := parser.TextToMetricFamilies(batch)
	if syntax, malformed := errors.AsType[expfmt.ParseError](err); malformed {
		// Its line number counts within the batch.
		return errors.New(syntax.Msg)
	}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			value := metric.GetUntyped().GetValue()
			if read := r.readers[name]; read != nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
				read(sample{labels: metric.GetLabel(), value: value})
			}
		}
	}
	return err
}
