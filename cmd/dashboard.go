package cmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/kytop/kytop/cmd/internal/printer"
	"github.com/kytop/kytop/kube"
	"github.com/kytop/kytop/tui"
	"github.com/kytop/kytop/views"
)

func (a *app) dashboardCommand() *cobra.Command {
	var pane string
	command := &cobra.Command{
		Use:   "kytop",
		Short: "A terminal dashboard for people who operate Kyverno",
		Long: "kytop shows whether admission is healthy, what violates policy and what is about to be deleted.\n" +
			"It needs only a kubeconfig, and takes all of kubectl's connection flags.",
		Example: examples("kytop --demo", "kytop --context prod --readonly", "kytop --pane cleanup -n sandbox-7"),
		RunE:    func(command *cobra.Command, _ []string) error { return a.dashboard(command.Context(), pane) },
	}
	command.Flags().StringVar(&pane, "pane", "overview", "the pane to open on")
	return command
}

func isTerminal[S any](stream S) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func paneNames() []string {
	var names []string
	for _, pane := range views.Panes() {
		names = append(names, pane.Name)
	}
	return names
}

func (a *app) dashboard(ctx context.Context, paneName string) error {
	pane := views.Find(paneName)
	if pane == nil {
		return fmt.Errorf("there is no pane %q: choose %s", paneName, strings.Join(paneNames(), ", "))
	}
	if !isTerminal(a.stdin) || !isTerminal(a.stdout) {
		// A missing cluster is the more useful thing to hear of.
		return a.once(ctx, kube.Options{}, func(*kube.Session, *kube.Snapshot) error {
			return errors.New("the dashboard needs a terminal: in a script, use kytop get")
		})
	}
	settings, err := a.settings()
	if err != nil {
		return err
	}
	if settings.Presets == nil {
		settings.Presets = []string{"1h", "4h", "1d", "7d"}
	}
	options := tui.Options{
		Connect: func(ctx context.Context, name string) (*kube.Session, error) {
			return a.connect(ctx, name, kube.Options{})
		},
		Contexts: a.contexts(), Export: export, Save: save,
		Pane: pane, Namespace: strings.ToLower(strings.TrimSpace(a.scope())),
		Theme: settings.Theme, Keys: settings.Keys, Presets: settings.Presets, Bell: settings.Bell,
		In: a.stdin, Out: a.stdout,
	}
	if os.Getenv("NO_COLOR") != "" {
		options.Theme.Name = "none"
	}
	return tui.Run(ctx, options)
}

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
