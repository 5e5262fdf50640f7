package unstable

import (
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kytop/kytop/kube/internal/state"
)

// Export is an earlier list of violations.
type Export = state.Export

const largestExport = 256 << 20

var errExportTooLarge = errors.New("it is over the limit of 256 MiB")

// ReadExport reads a file or, for "-", the standard input.
func ReadExport(path string, stdin io.Reader) (*Export, error) {
	name, reader := "the export", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		name, reader = path, file
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(reader, unicode.BOMOverride(transform.Nop)), largestExport+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > largestExport:
		return nil, errExportTooLarge
	}
	return state.DecodeExport(name, text)
}
