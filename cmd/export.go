package cmd

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kytop/kytop/cmd/internal/printer"
	"github.com/kytop/kytop/views"
)

func export(pane *views.Pane, in views.Input, format string) (string, error) {
	var text bytes.Buffer
	if err := printer.Print(&text, format, pane.Build(in), in); err != nil {
		return "", err
	}
	name := strings.Join(strings.Fields(strings.Join([]string{"kytop", pane.Name, in.Namespace, in.Drilled()}, " ")), "-")
	return save(name+"."+strings.Replace(format, "markdown", "md", 1), text.String())
}

var notInFileNames = regexp.MustCompile(`^[.-]|[^\w.-]+`)

// save writes a new file in the working folder. It numbers the name rather than overwrite.
func save(name, text string) (string, error) {
	extension := filepath.Ext(name)
	stem := notInFileNames.ReplaceAllString(strings.TrimSuffix(name, extension), "_")
	stem = stem[:min(len(stem), 120)]
	for n, path := 2, stem+extension; ; n, path = n+1, fmt.Sprintf("%s-%d%s", stem, n, extension) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = io.WriteString(file, text)
		return path, errors.Join(err, file.Close())
	}
}
