package cmd

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/kytop/kytop/tui"
)

// release is set by the linker in a release build.
var release string

func version() string {
	info, found := debug.ReadBuildInfo()
	if !found {
		info = &debug.BuildInfo{}
	}
	return cmp.Or(release, info.Main.Version, "(devel)")
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print kytop's version", Args: cobra.NoArgs, Example: examples("kytop version"),
		Run: func(*cobra.Command, []string) {
			a.printData(fmt.Sprintf("kytop %s, %s, %s/%s", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH))
		},
	}
}

func (a *app) keysCommand() *cobra.Command {
	return &cobra.Command{
		Use: "keys", Short: "Print the dashboard's keys, as the config sets them", Args: cobra.NoArgs, Example: examples("kytop keys"),
		RunE: func(*cobra.Command, []string) error {
			settings, err := a.settings()
			if err != nil {
				return err
			}
			table, err := tui.KeyReference(settings.Keys)
			fmt.Fprint(a.stdout, table)
			return err
		},
	}
}
